// Parquet is in a module that is loaded only when such a file is met. This header needs no Arrow.
#pragma once

#include "headrace/io/input_stream.hpp"
#include "headrace/source.hpp"

namespace headrace {
namespace tabular {
class GpuSnappy;
}  // namespace tabular

/// Thread-safe. Each function may throw InputError. The pieces take their memory from `spare`,
/// which starts at SourceSetup::spare_for_pieces and must outlive them.
class ParquetReading {
 public:
  static constexpr std::string_view service_name = "parquet_reading";
  static constexpr std::string_view signature = "PAR1";

  /// A column whose values are lists of numbers that all have one length.
  struct Matrix {
    RowShape shape;
    std::uint64_t rows = 0;
  };

  ParquetReading() = default;
  ParquetReading(const ParquetReading&) = delete;
  ParquetReading& operator=(const ParquetReading&) = delete;
  virtual ~ParquetReading() = default;

  /// The file's pieces that lie in the setup's stretch. They give a document for each row, and
  /// `gpus` must outlive them.
  [[nodiscard]] virtual PieceRun documents_of(const SourceSetup& setup,
                                              std::atomic<std::uint64_t>& spare,
                                              tabular::GpuSnappy& gpus, InputId input,
                                              Descriptor file) const = 0;
  /// For Parquet that is no file of its own: reads all of it into memory, and gives a line of JSON
  /// for each row.
  [[nodiscard]] virtual std::unique_ptr<InputStream> as_json_lines(
      std::unique_ptr<InputStream> bytes) const = 0;

  /// `column` may be null if the file has only one column of such lists. A file with no rows has
  /// the `earlier` shape, if its type does not fix one.
  [[nodiscard]] virtual Matrix matrix_in(const Input& input, const Value& column,
                                         const std::optional<RowShape>& earlier) const = 0;
  /// The pieces that give the matrix as rows, which must have the shape in SourceSetup::rows.
  [[nodiscard]] virtual PieceRun rows_of(const SourceSetup& setup,
                                         std::atomic<std::uint64_t>& spare, InputId input,
                                         const Value& column) const = 0;
};

}  // namespace headrace
