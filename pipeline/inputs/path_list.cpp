#include "pipeline/inputs/path_list.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <climits>
#include <fstream>
#include <system_error>

#include "pipeline/error.hpp"

namespace headrace {

void read_path_list(const std::string& file,
                    const std::function<void(const std::string&, std::size_t)>& take) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  std::ifstream list(file);
  std::array<char, PATH_MAX + 8> buffer{};
  std::size_t line = 1;
  for (; list.getline(buffer.data(), buffer.size()); ++line) {
    std::string_view entry(buffer.data(), list.gcount() - (list.eof() ? 0 : 1));
    if (entry.find('\0') != std::string_view::npos) break;
    if (entry.starts_with(mark)) entry.remove_prefix(mark.size());
    if (entry.ends_with('\r')) entry.remove_suffix(1);
    if (entry.find_first_not_of(" \t") != std::string_view::npos) take(std::string(entry), line);
  }
  if (!list.is_open() || list.bad()) {
    throw UsageError(
        fmt::format("cannot read the list {}: {}", file, std::generic_category().message(errno)));
  }
  if (list.gcount() > 0) {
    throw UsageError(fmt::format(
        "{}:{}: this is not a path; a list is UTF-8 text with one path on each line", file, line));
  }
}

}  // namespace headrace
