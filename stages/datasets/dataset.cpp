#include <array>

#include "headrace/module/service.hpp"
#include "stages/datasets/cards.hpp"
#include "stages/datasets/csv/layout.hpp"
#include "stages/datasets/opener.hpp"
#include "stages/datasets/wet.hpp"
#include "stages/parquet/gpu_snappy.hpp"
#include "stages/parquet/parquet_reading.hpp"
#include "stages/text/text_reader.hpp"
#include "stages/text/values/fields.hpp"
#include "stages/text/values/file_names.hpp"

namespace headrace::datasets {
namespace {

bool may_be_parquet(const Input& input) {
  const FileName name(input.path);
  return name.format() == Named::parquet || name.ending.empty();
}

/// Parquet cannot be read in a group of small files, so it must be known before the reading starts.
/// Only a file whose name has no ending is opened for that.
bool is_parquet_file(const Input& input) try {
  if (!may_be_parquet(input)) return false;
  std::array<char, 4> head{};
  return pread(open_input(input).get(), head.data(), head.size(), 0) == std::ssize(head) &&
         std::string_view(head.data(), head.size()) == ParquetReading::signature;
} catch (const InputError&) {
  return false;  // The piece meets the error again, and reports it.
}

class Dataset final : public TextReader {
 public:
  static Declaration declare() {
    std::vector<Option> options{jsonl::Fields::option(), encoding_option(), documents_option(),
                                Opener::format_option()};
    std::ranges::move(csv::Layout::options(), std::back_inserter(options));
    return {.type = "dataset",
            .summary =
                "Gives the records of Parquet, JSON, CSV, TSV, WET, tar, zip and plain text, "
                "with all their columns.",
            .emits = Kind::documents,
            .role_of = role_in_a_dataset,
            .has_keys = true,
            .text_key_for = jsonl::Fields::text_key_for,
            .options = options};
  }

  explicit Dataset(const SourceSetup& setup) : TextReader(setup, /*surveys=*/true) {
    if (setup.has_gpu != nullptr && std::ranges::any_of(setup.inputs, may_be_parquet))
      ask_for_gpu_queues();
  }

  [[nodiscard]] std::unique_ptr<InputStream> open(const Input& input) const override {
    return opener_.open(input);
  }

  [[nodiscard]] bool stands_alone(const Input& input) const override {
    return TextReader::stands_alone(input) || FileName(input.path).format() == Named::parquet ||
           is_parquet_file(input);
  }

  [[nodiscard]] PieceRun split(Opened file) const override {
    if (!is_parquet_file(setup().inputs[file.id])) return TextReader::split(std::move(file));
    return service<ParquetReading>().documents_of(setup(), spare_memory(), gpus_, file.id,
                                                  std::move(file.descriptor));
  }

  /// No piece needs a session, since a GPU only helps the workers with single pages.
  std::size_t add_device(Device& device) override {
    gpus_.add_device(device);
    return 0;
  }

  [[nodiscard]] Cut cut() const override { return cut_for_documents(); }

  void note_plain(const Chunk& chunk, Skips& skips) const override {
    if (chunk.data.empty()) return;
    skips.search(jsonl::search_for_field(setup(), 0)).is_found = true;
    for (std::size_t key = 0; key < setup().keys.size(); ++key) {
      const KeyRequest& request = setup().keys[key];
      for (std::uint32_t i = 0; !request.required_by.empty() && i < chunk.documents.size(); ++i) {
        skips.search(jsonl::search_for_key(key)).miss([&] {
          return jsonl::advice_on_key(
              request, setup().inputs[chunk.segment_of(i).input].path + " is plain text", {});
        });
      }
    }
  }

 protected:
  [[nodiscard]] std::optional<Parts> parts_of(const Input& input,
                                              std::string_view head) const override {
    const TextFormat format = opener_.format_of(input.path, head);
    if (format == TextFormat::plain && opener_.why_misnamed(input.path).empty()) return Parts{};
    if (format == TextFormat::json_lines) return Parts{.syntax = opener_.json_lines()};
    if (format != TextFormat::wet) return std::nullopt;
    const auto to_lines = [this](Stream part) {
      return framed(std::move(part), make_wet_framer(opener_.text_key()));
    };
    return Parts{opener_.made_lines(), to_lines, std::string(warc_start)};
  }

 private:
  Opener opener_{setup()};
  mutable tabular::GpuSnappy gpus_{setup(), spare_memory()};
};

HEADRACE_SOURCE(Dataset);

}  // namespace
}  // namespace headrace::datasets
