#include "stages/video/ffmpeg.hpp"

#include <array>
#include <cstdio>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

namespace headrace::video {
namespace {

std::string*& log_of_this_thread() {
  thread_local std::string* log = nullptr;  // NOLINT(*-non-const-global-variables)
  return log;
}

/// Another user of FFmpeg in this process may put anything in `opaque`, so it is only looked up.
struct Watches {
  std::mutex mutex;
  std::map<const void*, std::atomic<bool>*> flags;
};

Watches& watches() {
  static Watches all;
  return all;
}

void tell_the_watch(const void* context) {
  if (context == nullptr || *static_cast<const AVClass* const*>(context) != avcodec_get_class())
    return;
  const std::scoped_lock lock(watches().mutex);
  const auto found = watches().flags.find(static_cast<const AVCodecContext*>(context)->opaque);
  if (found != watches().flags.end()) *found->second = true;
}

void keep_first_error(void* context, int level, const char* format, va_list arguments) {
  // With threads, a frame can lose the flag that says that it was concealed.
  if (level <= AV_LOG_ERROR || std::string_view(format).starts_with("concealing"))
    tell_the_watch(context);
  std::string* const log = log_of_this_thread();
  if (level > AV_LOG_ERROR || log == nullptr || !log->empty()) return;
  std::array<char, 200> line{};
  if (std::vsnprintf(line.data(), line.size(), format, arguments) > 0) *log = line.data();
  log->erase(log->find_last_not_of(".\n ") + 1);
}

}  // namespace

Decoded frame_like(const AVCodecParameters& codec) {
  Decoded frame(allocated(av_frame_alloc()));
  frame->width = codec.width;
  frame->height = codec.height;
  frame->format = codec.format;
  frame->color_range = codec.color_range;
  frame->colorspace = codec.color_space;
  return frame;
}

std::string error_text(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

LoggedError::LoggedError() : outer_(std::exchange(log_of_this_thread(), &text_)) {
  [[maybe_unused]] static const bool redirected = (av_log_set_callback(keep_first_error), true);
}

LoggedError::~LoggedError() { log_of_this_thread() = outer_; }

DecoderWatch::DecoderWatch() {
  const std::scoped_lock lock(watches().mutex);
  watches().flags.emplace(this, &saw_an_error_);
}

DecoderWatch::~DecoderWatch() {
  const std::scoped_lock lock(watches().mutex);
  watches().flags.erase(this);
}

}  // namespace headrace::video
