// What only libjpeg itself tells. OpenCV returns a damaged JPEG as a whole image.
#pragma once

#include <string>

#include "pipeline/chunk.hpp"

namespace headrace::images {

/// Throws InputError if the header cannot be read.
Size jpeg_size(Bytes file);

/// The first sign of damage, or "". It decodes an eighth of each side, in gray if it can.
std::string jpeg_damage(Bytes file);

}  // namespace headrace::images
