#pragma once

#include <string>

#include "pipeline/config/node.hpp"

namespace headrace {

/// Parses one YAML document, and expands its aliases and `<<` keys. `flag` goes into every place.
/// If the text is not YAML, or is past the limits on depth and size, `problems` is thrown.
Node parse_yaml(const std::string& text, const std::string& flag, Problems& problems);

}  // namespace headrace
