// What only libjpeg itself tells. OpenCV returns a damaged JPEG as a whole image.
#pragma once

#include <string>

#include "stages/images/image_header.hpp"

namespace headrace::images {

/// Throws InputError if the header cannot be read.
ImageHeader jpeg_header(Bytes file);

/// The first sign of damage, or "". It decodes an eighth of each side, in gray if it can.
std::string jpeg_damage(Bytes file);

}  // namespace headrace::images
