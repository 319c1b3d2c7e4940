#pragma once

extern "C" {
#include <libswscale/swscale.h>
}

#include "pipeline/frame.hpp"
#include "stages/video/ffmpeg.hpp"

namespace headrace::video {

/// Finds the 8-bit luma of pictures in any pixel format. Most have it already, and are not copied.
class LumaReader {
 public:
  /// Points `frame` into `picture`, which it first replaces with a gray one if it must.
  void describe(Picture& picture, Frame& frame);

 private:
  struct Conversion {
    int width = 0;
    int height = 0;
    int from = 0;
    bool is_full_range = false;
    int to = 0;

    bool operator==(const Conversion&) const = default;
  };

  void start_converter(const Conversion& wanted);
  Picture convert(const AVFrame& from, AVPixelFormat format);

  Conversion conversion_;
  std::unique_ptr<SwsContext, void (*)(SwsContext*)> converter_{nullptr, sws_freeContext};
};

}  // namespace headrace::video
