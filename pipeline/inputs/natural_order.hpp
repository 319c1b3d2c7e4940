#pragma once

#include <string_view>

namespace headrace {

/// Orders names as people do: runs of digits by their value, ASCII letters whatever their case, and
/// the contents of a folder before a longer name. Names that are equal in those go by their bytes.
bool naturally_before(std::string_view left, std::string_view right);

}  // namespace headrace
