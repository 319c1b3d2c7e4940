#pragma once

#include <optional>
#include <string>

#include "headrace/module/declaration.hpp"

namespace headrace::writing {

enum class FileType : std::uint8_t { text, jsonl, csv, tsv, parquet, megatron };

/// Whether such a file is just its heading and its records, so that its pieces can be joined.
constexpr bool is_of_lines(FileType type) {
  return type != FileType::parquet && type != FileType::megatron;
}

/// The options of `write` that apply to documents.
struct Settings {
  /// The options beside `format` and `columns`.
  static std::vector<Option> options();
  /// What is wrong with the options together, or "".
  static std::string check(const Value& options);

  explicit Settings(const Value& options);

  /// Unset if each input keeps its own.
  std::optional<FileType> format;
  std::optional<std::string> compression;
  int level;
  /// Unset if there is a file for each input, and very large if parts have no limit in bytes.
  std::optional<std::uint64_t> part_bytes;
  std::optional<std::uint64_t> part_tokens;
  /// The seed of the order, if the documents are shuffled.
  std::optional<std::uint64_t> shuffle;
  bool guards_formulas;
  bool may_mix_splits;
};

/// Returns nothing for a codec that only Parquet has.
std::optional<Compression> compression_named(std::string_view name);
std::string name_of(Compression compression);
/// Throws unless such a file can have the compression.
void require_compression(FileType type, const std::string& name);

}  // namespace headrace::writing
