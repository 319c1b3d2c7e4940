#pragma once

#include <string_view>

#include "headrace/parts/input.hpp"

namespace headrace::video {

/// Whether the lengths that an AVI, MP4 or FLV file declares run past its end. FFmpeg does not tell
/// when the cut is in another stream. `format` is its demuxer's name.
bool is_cut_short(const Input& input, std::string_view format);

}  // namespace headrace::video
