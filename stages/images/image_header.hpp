#pragma once

#include <string>

#include "headrace/parts/chunk.hpp"

namespace headrace::images {

struct ImageHeader {
  std::string codec;
  /// As it is stored.
  Size size;
  /// Whether its decoder holds a few rows at a time, and not all of the image beside the result.
  bool goes_by_rows = true;
};

/// OpenCV tells the size of an image only by decoding it. It also knows formats whose decoders
/// write temporary files or open others, and only those that pass here reach it. Throws InputError.
ImageHeader read_header(Bytes file);

}  // namespace headrace::images
