// FFmpeg's objects with owners, and its errors and its log as text.
#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <atomic>
#include <memory>
#include <new>
#include <string>

namespace headrace::video {

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(&object); }
};

using FormatContext = std::unique_ptr<AVFormatContext, FreeWith<avformat_close_input>>;
using CodecContext = std::unique_ptr<AVCodecContext, FreeWith<avcodec_free_context>>;
using CodecParameters = std::unique_ptr<AVCodecParameters, FreeWith<avcodec_parameters_free>>;
using Packet = std::unique_ptr<AVPacket, FreeWith<av_packet_free>>;
using Decoded = std::unique_ptr<AVFrame, FreeWith<av_frame_free>>;

// Profiles of H.264. FFmpeg's names for them differ between its versions.
constexpr int h264_extended = 88;
constexpr int h264_high_444 = 244;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

/// With the size, format and colour tags of the stream, and no pixels.
Decoded frame_like(const AVCodecParameters& codec);

std::string error_text(int status);

/// While it lives, it keeps the first error that FFmpeg logs on this thread. Some damage, such as a
/// truncated WebM, shows nowhere else. Once one has been made, FFmpeg prints nothing.
class LoggedError {
 public:
  LoggedError();
  LoggedError(const LoggedError&) = delete;
  LoggedError& operator=(const LoggedError&) = delete;
  ~LoggedError();

  /// Empty if there was none.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::string* outer_;
};

/// Sees the errors that a decoder logs, on whichever thread, once it is that decoder's `opaque`.
class DecoderWatch {
 public:
  DecoderWatch();
  DecoderWatch(const DecoderWatch&) = delete;
  DecoderWatch& operator=(const DecoderWatch&) = delete;
  ~DecoderWatch();

  [[nodiscard]] bool saw_an_error() const { return saw_an_error_; }

 private:
  std::atomic<bool> saw_an_error_ = false;
};

}  // namespace headrace::video
