#include "stages/text/text_stream.hpp"

namespace headrace {
namespace {

class TextSource final : public TextReader {
 public:
  using TextReader::TextReader;

  static Declaration declare() {
    return {
        .type = "text",
        .summary =
            "Gives the text of each input: decompressed, as UTF-8, and without a byte-order mark.",
        .emits = Kind::documents,
        .options = {encoding_option(),
                    {.name = "documents",
                     .type = OptionType::choice,
                     .description = "What a document is, for the stages that read them.",
                     .fallback = "line",
                     .choices = {"line", "file"}}}};
  }

  [[nodiscard]] Cut cut() const override {
    return setup().boundary == Boundary::document && setup().options["documents"] == "file"
               ? Cut::nowhere
               : TextReader::cut();
  }
};

HEADRACE_SOURCE(TextSource);

}  // namespace
}  // namespace headrace
