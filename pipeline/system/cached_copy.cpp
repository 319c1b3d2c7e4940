#include "headrace/io/cached_copy.hpp"

#include <cstring>

namespace headrace {

#ifdef __x86_64__
[[gnu::target("prfchw")]]
#endif
void copy_through_cache(Bytes from, Buffer to) {
  constexpr std::size_t line = 64;
  constexpr std::size_t ahead = 2048;
  std::size_t done = 0;
  for (; done + line <= from.size(); done += line) {
    __builtin_prefetch(from.data() + done + ahead, /*for writing*/ 0, /*into level 2*/ 2);
    __builtin_prefetch(to.data() + done + ahead, /*for writing*/ 1);
    std::memcpy(&to[done], &from[done], line);
  }
  if (done < from.size()) std::memcpy(&to[done], &from[done], from.size() - done);
}

}  // namespace headrace
