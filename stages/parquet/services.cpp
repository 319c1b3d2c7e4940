// The module's entry points for reading and writing records.
#include <arrow/util/byte_size.h>

#include "headrace/module/service.hpp"
#include "stages/parquet/document_piece.hpp"
#include "stages/parquet/encoding.hpp"
#include "stages/parquet/joining.hpp"
#include "stages/parquet/json_stream.hpp"
#include "stages/parquet/matrix_piece.hpp"
#include "stages/parquet/parquet_reading.hpp"

namespace headrace::tabular {
namespace {

class ArrowReading final : public ParquetReading {
 public:
  [[nodiscard]] PieceRun documents_of(const SourceSetup& setup, std::atomic<std::uint64_t>& spare,
                                      GpuSnappy& gpus, InputId input,
                                      Descriptor file) const override {
    return document_pieces(
        {.setup = &setup,
         .spare = &spare,
         .input = input,
         .file = std::make_shared<ParquetFile>(setup.inputs[input], std::move(file)),
         .fields = {},
         .gpus = &gpus});
  }

  [[nodiscard]] std::unique_ptr<InputStream> as_json_lines(
      std::unique_ptr<InputStream> bytes) const override {
    return make_json_stream(std::move(bytes));
  }

  [[nodiscard]] Matrix matrix_in(const Input& input, const Value& column,
                                 const std::optional<RowShape>& earlier) const override {
    const ParquetFile file(input, open_input(input));
    return {shape_of_matrix(file, field_of_matrix(file, column), earlier), file.rows()};
  }

  [[nodiscard]] PieceRun rows_of(const SourceSetup& setup, std::atomic<std::uint64_t>& spare,
                                 InputId input, const Value& column) const override {
    const auto file =
        std::make_shared<ParquetFile>(setup.inputs[input], open_input(setup.inputs[input]));
    return matrix_pieces({&setup, &spare, input, file, {field_of_matrix(*file, column)}});
  }
};

const ParquetRecords& rows_in(const RecordFormat& format) {
  return dynamic_cast<const ParquetRecords&>(format);
}

class ArrowWriting final : public ParquetWriting {
 public:
  [[nodiscard]] bool has_key(const RecordFormat& format, std::string_view key) const override {
    return has_path(rows_in(format).batch().schema()->fields(), key);
  }
  [[nodiscard]] std::string codec_of(const RecordFormat& format) const override {
    return rows_in(format).codec();
  }
  [[nodiscard]] std::uint64_t row_bytes_of(const RecordFormat& format) const override {
    const arrow::RecordBatch& batch = rows_in(format).batch();
    return arrow::util::TotalBufferSize(batch) / std::max<std::int64_t>(1, batch.num_rows());
  }
  [[nodiscard]] Encoded encode(const RecordFormat& format, std::span<const Row> rows,
                               const Values& values, const Codec& codec) const override {
    return tabular::encode(rows_in(format), rows, values, codec);
  }
  [[nodiscard]] Encoded complete(std::string_view slice, const Values& values,
                                 const Codec& codec) const override {
    return tabular::complete(slice, values, codec);
  }
  [[nodiscard]] std::vector<Encoded> rearrange(std::span<const std::string_view> slices,
                                               std::span<const std::vector<std::uint32_t>> hands,
                                               const Codec& codec) const override {
    return tabular::rearrange(slices, hands, codec);
  }
  [[nodiscard]] RowGroup join(std::span<const std::string> slices,
                              std::uint64_t offset) const override {
    return tabular::join(slices, offset);
  }
  [[nodiscard]] std::string ending(std::span<const std::string> entries) const override {
    return tabular::ending(entries);
  }
};

HEADRACE_SERVICE(ParquetReading, ArrowReading);
HEADRACE_SERVICE(ParquetWriting, ArrowWriting);

}  // namespace
}  // namespace headrace::tabular
