#pragma once

#include <memory>
#include <string>

#include "pipeline/io/input_stream.hpp"

namespace headrace {

bool is_known_encoding(const std::string& name);

/// Gives the text in `raw` as UTF-8, by what identify() makes of its start. `named_encoding` must
/// outlive the stream.
std::unique_ptr<InputStream> read_as_text(std::unique_ptr<InputStream> raw,
                                          const std::string& named_encoding);

}  // namespace headrace
