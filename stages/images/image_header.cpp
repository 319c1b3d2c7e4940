#include "stages/images/image_header.hpp"

#include <webp/decode.h>

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "headrace/error.hpp"
#include "stages/images/jpeg_check.hpp"

namespace headrace::images {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void fail_header() { throw InputError("has a header that is damaged or cut short"); }

/// Whole numbers at given places in a file.
struct Numbers {
  Bytes file;
  bool is_big_endian;

  [[nodiscard]] std::uint64_t at(std::uint64_t offset, std::size_t size) const {
    if (offset > file.size() || size > file.size() - offset) fail_header();
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < size; ++i)
      number = (number << 8) | file[offset + (is_big_endian ? i : size - 1 - i)];
    return number;
  }
};

/// libpng gives nothing of a file that is cut short, nor says why.
Size png_size(Bytes file) {
  const Numbers numbers{file, true};
  constexpr std::uint64_t end_chunk = 0x49454E44;
  constexpr std::uint64_t framing = 12;
  for (std::uint64_t at = 8;; at += framing + numbers.at(at, 4)) {
    if (at + framing > file.size()) throw InputError("is damaged: it is cut short");
    if (numbers.at(at + 4, 4) == end_chunk) return {numbers.at(16, 4), numbers.at(20, 4)};
  }
}

/// The oldest header has sides of 16 bits. In the others, a height below 0 means top down.
Size bmp_size(Bytes file) {
  const Numbers numbers{file, false};
  if (numbers.at(14, 4) == 12) return {numbers.at(18, 2), numbers.at(20, 2)};
  const std::int64_t height = static_cast<std::int32_t>(numbers.at(22, 4));
  return {numbers.at(18, 4), static_cast<std::size_t>(std::abs(height))};
}

/// From tags 256 and 257 of the first directory. BigTIFF has wider offsets and counts.
Size tiff_size(Bytes file) {
  const Numbers numbers{file, file[0] == 'M'};
  const std::size_t word = numbers.at(2, 2) == 43 ? 8 : 4;
  const std::size_t count_bytes = word == 8 ? 8 : 2;
  const std::uint64_t directory = numbers.at(word, word);
  Size size;
  for (std::uint64_t i = numbers.at(directory, count_bytes), entry = directory + count_bytes; i > 0;
       --i, entry += 4 + (2 * word)) {
    const std::uint64_t tag = numbers.at(entry, 2);
    if (tag != 256 && tag != 257) continue;
    const std::uint64_t type = numbers.at(entry + 2, 2);
    const std::size_t bytes = type == 3 ? 2 : (type == 4 ? 4 : word);
    std::size_t& side = tag == 256 ? size.width : size.height;
    side = std::max(side, numbers.at(entry + 4 + word, bytes));
  }
  return size;
}

Size webp_size(Bytes file) {
  int width = 0;
  int height = 0;
  if (WebPGetInfo(file.data(), file.size(), &width, &height) == 0) fail_header();
  return {static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
}

/// Two numbers follow the signature, among spaces and comments.
Size pnm_size(std::string_view text) {
  text.remove_prefix(2);
  Size size;
  for (std::size_t* const side : {&size.width, &size.height}) {
    while (text.find_first_of(" \t\r\n#") == 0) {
      text.remove_prefix(text[0] == '#' ? std::min(text.size(), text.find_first_of("\r\n")) : 1);
    }
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), *side).ptr -
                       text.data());
  }
  return size;
}

ImageHeader read_any_header(Bytes file) {
  const std::string_view text = as_string(file);
  if (text.starts_with("\xFF\xD8\xFF")) return jpeg_header(file);
  if (text.starts_with("\x89PNG\r\n\x1A\n")) return {"png", png_size(file)};
  if (text.starts_with("BM")) return {"bmp", bmp_size(file)};
  for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (text.starts_with(signature)) return {"tiff", tiff_size(file), false};
  }
  if (text.starts_with("RIFF") && text.size() > 12 && text.substr(8).starts_with("WEBP"))
    return {"webp", webp_size(file), false};
  if (text.size() > 2 && text[0] == 'P' && text[1] >= '1' && text[1] <= '6' &&
      std::isspace(file[2]) != 0)
    return {"pnm", pnm_size(text)};
  throw InputError(file.empty() ? "is empty" : "is not a JPEG, PNG, TIFF, WebP, BMP or PNM image");
}

}  // namespace

ImageHeader read_header(Bytes file) {
  ImageHeader header = read_any_header(file);
  const auto [width, height] = header.size;
  if (std::min(width, height) == 0 || std::max(width, height) > INT32_MAX) fail_header();
  return header;
}

}  // namespace headrace::images
