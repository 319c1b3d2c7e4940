#pragma once

#include <atomic>
#include <functional>
#include <string>

namespace headrace {

/// Calls `take` with each path in a file that has one a line, and with its line number. Blank
/// lines, carriage returns and a byte-order mark are passed over. Throws UsageError, or Interrupted
/// once `stop`, which may be null, is set.
void read_path_list(const std::string& file, const std::atomic<bool>* stop,
                    const std::function<void(const std::string&, std::size_t)>& take);

}  // namespace headrace
