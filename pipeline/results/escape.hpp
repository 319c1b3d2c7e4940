// Users' words and paths are any bytes. These escapes make text of them, and can be undone by
// turning each \xNN back into its byte.
#pragma once

#include <string>
#include <string_view>

namespace headrace {

/// Escapes the bytes that are not UTF-8, and a backslash before an x.
std::string as_text(std::string_view bytes);

/// Undoes as_text().
std::string from_text(std::string_view text);

/// Escapes control characters too.
std::string for_terminal(std::string_view bytes);

/// as_text(), in quotes where it must be, and with a ' in front if a spreadsheet would run it.
std::string as_csv_cell(std::string_view bytes);

}  // namespace headrace
