#include "pipeline/engine/journal.hpp"

#include <sstream>

namespace headrace {

bool Journal::add_if_large(std::uint64_t stage, const AnyState& state) {
  constexpr std::size_t spools_of_a_state = 4;
  std::ostringstream entry;
  StateWriter(entry, spill_)(stage, state);
  if (entry.view().size() <= spools_of_a_state * entries_.most_in_memory()) return false;
  entries_.add(bytes_of(entry.view()));
  return true;
}

void Journal::replay(const SpillFile* beside,
                     const std::function<void(std::uint64_t, StateReader&)>& take) {
  entries_.drain<char>([&](std::span<const char> entries) {
    std::istringstream stream(std::string(entries.begin(), entries.end()));
    for (StateReader in(stream, beside); stream.peek() != EOF;) take(in.next<std::uint64_t>(), in);
  });
}

}  // namespace headrace
