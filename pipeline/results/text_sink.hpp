#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace headrace {

/// Throws for the failure that errno describes.
[[noreturn]] void fail_to_write(const std::string& name);

/// Writes to a stream that it does not own. A failed write throws, naming the place and the cause.
class TextSink {
 public:
  TextSink(std::FILE* stream, std::string name) : stream_(stream), name_(std::move(name)) {}

  TextSink& operator<<(std::string_view text);
  void flush();
  [[noreturn]] void fail() const { fail_to_write(name_); }

 private:
  std::FILE* stream_;
  std::string name_;
};

}  // namespace headrace
