#include "stages/text/file_format.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace headrace {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view format;
  std::string_view way_out;
  std::string_view bytes;
  std::size_t offset = 0;
};

// Each is long or odd enough that no real text starts with it.
constexpr std::array signatures{
    Signature{"compressed with lz4", "pipe it in through lz4cat", "\x04\x22\x4D\x18"},
    Signature{"compressed with lz4", "pipe it in through lz4cat", "\x02\x21\x4C\x18"},
    Signature{"a tar archive", "unpack it first", "ustar\0"sv, 257},
    Signature{"a tar archive", "unpack it first", "ustar  \0"sv, 257},
    Signature{"a zip archive", "unpack it first", "PK\x03\x04"},
    Signature{"a zip archive", "unpack it first", "PK\x05\x06"},
    Signature{"a Parquet file", "export its text column first", "PAR1\x15"},
    Signature{"a Git LFS pointer", "fetch the real file with `git lfs pull`",
              "version https://git-lfs.github.com/spec/"},
};

Compression compression_of(std::string_view text) {
  if (text.starts_with("\x1F\x8B")) return Compression::gzip;
  // pzstd starts with a frame that is to be skipped.
  if (text.starts_with("\x28\xB5\x2F\xFD") || text.starts_with("\x50\x2A\x4D\x18"))
    return Compression::zstd;
  if (text.starts_with("\xFD\x37zXZ\0"sv)) return Compression::xz;
  const std::string_view block = text.starts_with("BZh") && text.size() > 4 ? text.substr(4) : "";
  return block.starts_with("1AY&SY") || block.starts_with("\x17rE8P\x90") ? Compression::bzip2
                                                                          : Compression::none;
}

struct Mark {
  std::string_view bytes;
  const char* encoding;
};

// The mark of UTF-32LE starts with that of UTF-16LE, so it comes first.
constexpr std::array marks{Mark{"\xEF\xBB\xBF", ""}, Mark{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                           Mark{"\0\0\xFE\xFF"sv, "UTF-32BE"}, Mark{"\xFF\xFE", "UTF-16LE"},
                           Mark{"\xFE\xFF", "UTF-16BE"}};

bool is_utf8(const std::string& name) {
  return strcasecmp(name.c_str(), "utf-8") == 0 || strcasecmp(name.c_str(), "utf8") == 0;
}

}  // namespace

FileFormat identify(Bytes head, const std::string& named_encoding) {
  const std::string_view text = as_string(head);
  if (const Compression compression = compression_of(text); compression != Compression::none)
    return {.compression = compression};
  for (const Signature& signature : signatures) {
    if (text.substr(std::min(signature.offset, text.size())).starts_with(signature.bytes)) {
      return {.refusal = "is " + std::string(signature.format) + ", not plain text; " +
                         std::string(signature.way_out) + ", or use the source \"bytes\""};
    }
  }
  for (const Mark& mark : marks) {
    if (text.starts_with(mark.bytes)) {
      return {.encoding = mark.encoding, .mark_bytes = mark.bytes.size()};
    }
  }
  return {.encoding = is_utf8(named_encoding) ? "" : named_encoding};
}

}  // namespace headrace
