// What only libjpeg itself tells. OpenCV returns a damaged JPEG as a whole image.
#pragma once

#include <string>

#include "stages/images/image_header.hpp"

namespace headrace::images {

/// Throws InputError if the header cannot be read.
ImageHeader jpeg_header(Bytes file);

struct JpegCheck {
  /// The first sign of it, or "".
  std::string damage = {};
  /// Whether libjpeg has not even a harmless warning.
  bool is_flawless = false;
};

/// It decodes an eighth of each side, in gray if it can.
JpegCheck check_jpeg(Bytes file);

}  // namespace headrace::images
