#include "stages/video/ffmpeg.hpp"

#include <array>
#include <cstdio>
#include <utility>

namespace headrace::video {
namespace {

std::string*& log_of_this_thread() {
  thread_local std::string* log = nullptr;  // NOLINT(*-non-const-global-variables)
  return log;
}

void keep_first_error(void* /*context*/, int level, const char* format, va_list arguments) {
  std::string* const log = log_of_this_thread();
  if (level > AV_LOG_ERROR || log == nullptr || !log->empty()) return;
  std::array<char, 200> line{};
  if (std::vsnprintf(line.data(), line.size(), format, arguments) > 0) *log = line.data();
  log->erase(log->find_last_not_of(".\n ") + 1);
}

}  // namespace

std::string error_text(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(status, text.data(), text.size());
  return text.data();
}

LoggedError::LoggedError() : outer_(std::exchange(log_of_this_thread(), &text_)) {
  [[maybe_unused]] static const bool redirected = (av_log_set_callback(keep_first_error), true);
}

LoggedError::~LoggedError() { log_of_this_thread() = outer_; }

}  // namespace headrace::video
