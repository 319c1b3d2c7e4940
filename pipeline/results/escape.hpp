// The escapes of users' text, beside the two in headrace/help.hpp.
#pragma once

#include <string>
#include <string_view>

#include "headrace/help.hpp"

namespace headrace {

/// Undoes as_text().
std::string from_text(std::string_view text);

/// as_text(), in quotes where it must be, and with a ' in front if a spreadsheet would run it.
std::string as_csv_cell(std::string_view bytes);

}  // namespace headrace
