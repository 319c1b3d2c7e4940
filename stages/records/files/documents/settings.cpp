#include "stages/records/files/documents/settings.hpp"

#include <array>

namespace headrace::writing {
namespace {

constexpr int usual_level = 3;
constexpr std::array<std::string_view, 5> compression_names{"none", "gzip", "zstd", "xz", "bzip2"};

std::string why_not(FileType type, const std::string& name) {
  if (type == FileType::megatron)
    return name == "none" ? "" : "trainers map the files of the format megatron as they are";
  if (type == FileType::parquet)
    return name == "xz" || name == "bzip2"
               ? "Parquet has no " + name + "; take zstd, snappy, gzip, lz4, brotli or none"
               : "";
  return compression_named(name)
             ? ""
             : "only Parquet has " + name +
                   "; take zstd, gzip, xz, bzip2 or none, or set format: parquet";
}

}  // namespace

std::vector<Option> Settings::options() {
  return {
      {.name = "compression",
       .type = OptionType::choice,
       .description = "The compression of documents. By default it is the input's own, and zstd "
                      "for Parquet that is made of other formats.",
       .choices = {"none", "gzip", "zstd", "xz", "bzip2", "snappy", "lz4", "brotli"}},
      {.name = "level",
       .type = OptionType::integer,
       .description = "The level of zstd.",
       .fallback = usual_level,
       .min = 1,
       .max = 19},
      {.name = "size",
       .type = OptionType::size,
       .description = "Writes documents as parts of about this size on disk, in place of a file "
                      "for each input. For `megatron` it may be a count, such as `100M tokens`.",
       .min = 1,
       .unit = "tokens"},
      {.name = "shuffle",
       .type = OptionType::integer,
       .description = "Writes the documents of all inputs in a random order, which this seed "
                      "fixes. With no `size`, they make one part.",
       .min = 0},
      {.name = "mix_splits",
       .type = OptionType::boolean,
       .description =
           "Whether parts may hold the documents of a data set's training files together "
           "with those of its validation or test files.",
       .fallback = false,
       .is_a_tuning = true},
      {.name = "guard_formulas",
       .type = OptionType::boolean,
       .description = "Whether a text that starts with `=`, `+`, `-` or `@` gets a `'` in front "
                      "when it is put into CSV, so that no spreadsheet runs it.",
       .fallback = true}};
}

std::string Settings::check(const Value& options) {
  const Settings settings(options);
  if (settings.level != usual_level && settings.compression != "zstd")
    return R"(has a "level", which needs compression: zstd)";
  if (settings.part_tokens && settings.format != FileType::megatron)
    return R"(has a "size" in tokens, which needs format: megatron)";
  if (settings.format == FileType::megatron && settings.part_bytes.value_or(INT64_MAX) <= 100)
    return R"(has a "size" of only a few bytes; for billions of tokens, write it as in size: 1B tokens)";
  if (settings.format == FileType::megatron && !options["columns"].is_null())
    return R"(has "columns", for which the format megatron has no place; list them with a stage of the type table)";
  const std::string why = settings.format && settings.compression
                              ? why_not(*settings.format, *settings.compression)
                              : "";
  return why.empty() ? "" : "cannot be compressed so: " + why;
}

Settings::Settings(const Value& options)
    : level(static_cast<int>(options["level"].as<std::int64_t>())),
      guards_formulas(options["guard_formulas"].as<bool>()),
      may_mix_splits(options["mix_splits"].as<bool>()) {
  if (options["format"] == "jsonl") format = FileType::jsonl;
  if (options["format"] == "csv") format = FileType::csv;
  if (options["format"] == "parquet") format = FileType::parquet;
  if (options["format"] == "megatron") format = FileType::megatron;
  if (!options["compression"].is_null()) compression = options["compression"].as<std::string>();
  if (!options["shuffle"].is_null()) shuffle = options["shuffle"].as<std::int64_t>();
  const Value& size = options["size"];
  if (size.is<std::string>()) part_tokens = std::stoull(size.as<std::string>());
  if (shuffle || part_tokens) part_bytes = INT64_MAX;
  if (size.is<std::int64_t>()) part_bytes = size.as<std::int64_t>();
}

std::optional<Compression> compression_named(std::string_view name) {
  const auto* const found = std::ranges::find(compression_names, name);
  if (found == compression_names.end()) return std::nullopt;
  return static_cast<Compression>(found - compression_names.begin());
}

std::string name_of(Compression compression) {
  return std::string(compression_names.at(static_cast<std::size_t>(compression)));
}

void require_compression(FileType type, const std::string& name) {
  if (const std::string why = why_not(type, name); !why.empty()) throw std::runtime_error(why);
}

}  // namespace headrace::writing
