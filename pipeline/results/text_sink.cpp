#include "pipeline/results/text_sink.hpp"

#include <cerrno>
#include <system_error>

namespace headrace {

TextSink& TextSink::operator<<(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail();
  return *this;
}

void TextSink::flush() {
  if (std::fflush(stream_) != 0) fail();
}

void fail_to_write(const std::string& name) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot write " + name);
}

}  // namespace headrace
