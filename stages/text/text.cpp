#include "pipeline/io/file_source.hpp"
#include "stages/text/file_format.hpp"
#include "stages/text/text_stream.hpp"

namespace headrace {
namespace {

std::string check_encoding(const Value& name) {
  if (is_known_encoding(name.as<std::string>())) return "";
  return "must be an encoding that `iconv -l` lists, such as latin1, windows-1252 or shift_jis";
}

class TextSource final : public FileSource {
 public:
  static Declaration declare() {
    return {.type = "text",
            .summary = "Gives the text of each input as UTF-8, without a byte-order mark.",
            .emits = Kind::bytes,
            .options = {{.name = "encoding",
                         .type = OptionType::text,
                         .description = "The encoding of inputs that have no byte-order mark: any "
                                        "that `iconv -l` lists.",
                         .fallback = "utf-8",
                         .check = check_encoding}}};
  }

  explicit TextSource(const SourceSetup& setup)
      : FileSource(setup), encoding_(setup.options["encoding"].as<std::string>()) {}

  [[nodiscard]] std::unique_ptr<InputStream> decode(
      std::unique_ptr<InputStream> raw) const override {
    return read_as_text(std::move(raw), encoding_);
  }

  [[nodiscard]] std::optional<std::size_t> data_offset(Bytes head) const override {
    const FileFormat format = identify(head, encoding_);
    if (!format.refusal.empty() || !format.encoding.empty()) return std::nullopt;
    return format.mark_bytes;
  }

 private:
  std::string encoding_;
};

HEADRACE_SOURCE(TextSource);

}  // namespace
}  // namespace headrace
