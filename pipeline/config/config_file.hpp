#pragma once

#include <string>

namespace headrace {

/// The file that CONFIG on the command line means. Throws UsageError if there is none.
std::string find_config(const std::string& file_or_name);

/// Throws UsageError if the file cannot be read or is too large.
std::string read_config(const std::string& file);

}  // namespace headrace
