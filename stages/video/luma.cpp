#include "stages/video/luma.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include "kernels/video/gray.hpp"
#include "pipeline/error.hpp"

namespace headrace::video {
namespace {

/// ffmpeg takes gray formats as they are, whatever their tag.
bool is_full_range(const AVFrame& picture) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(AVPixelFormat(picture.format));
  return picture.color_range == AVCOL_RANGE_JPEG || format.nb_components <= 2 ||
         std::string_view(format.name).starts_with("yuvj");
}

/// In place, from the left, so the gray of each row ends up at its start.
void turn_rgb_to_gray(AVFrame& picture) {
  for (int y = 0; y < picture.height; ++y) {
    std::uint8_t* const row = picture.data[0] + (std::ptrdiff_t{y} * picture.linesize[0]);
    for (int x = 0; x < picture.width; ++x) {
      row[x] = kernels::gray_of_rgb(row[3 * x], row[(3 * x) + 1], row[(3 * x) + 2]);
    }
  }
}

}  // namespace

void LumaReader::describe(Picture& picture, Frame& frame) {
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(AVPixelFormat(picture->format));
  const bool is_rgb = (format.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
  const bool has_luma_plane =
      format.comp[0].depth == 8 && format.comp[0].step == 1 && picture->linesize[0] > 0;
  frame.limited_range = false;
  if (is_rgb) {
    picture = convert(*picture, AV_PIX_FMT_RGB24);
    turn_rgb_to_gray(*picture);
  } else if (!has_luma_plane) {
    picture = convert(*picture, AV_PIX_FMT_GRAY8);
  } else {
    frame.limited_range = !is_full_range(*picture);
  }
  frame.luma = {.data = picture->data[0],
                .width = static_cast<std::size_t>(picture->width),
                .height = static_cast<std::size_t>(picture->height),
                .stride = static_cast<std::size_t>(picture->linesize[0])};
}

// sws_getCachedContext takes no range, and one that is set later is ignored for deep formats.
void LumaReader::start_converter(const Conversion& wanted) {
  converter_.reset(allocated(sws_alloc_context()));

  for (const auto& [name, value] : {std::pair{"srcw", wanted.width},
                                    {"srch", wanted.height},
                                    {"dstw", wanted.width},
                                    {"dsth", wanted.height},
                                    {"src_format", wanted.from},
                                    {"dst_format", wanted.to},
                                    {"src_range", wanted.is_full_range ? 1 : 0},
                                    {"sws_flags", SWS_BICUBIC}}) {
    av_opt_set_int(converter_.get(), name, value, 0);
  }
  if (sws_init_context(converter_.get(), nullptr, nullptr) < 0) {
    throw InputError(std::string("FFmpeg cannot convert the pixel format ") +
                     av_get_pix_fmt_name(AVPixelFormat(wanted.from)));
  }
  conversion_ = wanted;
}

Picture LumaReader::convert(const AVFrame& from, AVPixelFormat format) {
  const LoggedError ignored;
  const Conversion wanted{from.width, from.height, from.format, is_full_range(from), format};
  if (conversion_ != wanted) start_converter(wanted);
  Picture to(allocated(av_frame_alloc()));
  to->format = format;
  to->width = from.width;
  to->height = from.height;
  if (av_frame_get_buffer(to.get(), 0) < 0) throw std::bad_alloc();
  sws_scale(converter_.get(), from.data, from.linesize, 0, from.height, to->data, to->linesize);
  return to;
}

}  // namespace headrace::video
