#pragma once

#include <arrow/record_batch.h>

#include "stages/parquet/text_views.hpp"

namespace headrace::tabular {

/// Reads some fields of one row group, from any row on. Its functions throw std::bad_alloc if the
/// pool refuses, and another exception if the data is damaged. It cannot be used after either.
class BatchReader {
 public:
  /// The file and the pool must outlive the reader, and the pool its batches too. The values of the
  /// `viewed` field may be TextViews, which last only until the next batch is read.
  BatchReader(const ParquetFile& file, std::vector<int> fields, std::uint64_t first_row,
              arrow::MemoryPool* pool, std::optional<int> viewed = {}, GpuSnappy* gpus = nullptr);

  /// Reads at least one row, and up to `most`. Fewer keep the batch near `wanted_bytes`.
  std::shared_ptr<arrow::RecordBatch> next(std::uint64_t most, std::uint64_t wanted_bytes);

  /// The row that comes next, and the end of the row group.
  [[nodiscard]] RowRange rows_left() const { return rows_left_; }
  /// How much of the last batch lies in the reader's own pages.
  [[nodiscard]] std::int64_t viewed_bytes() const { return viewed_bytes_; }

 private:
  std::shared_ptr<arrow::Array> read(std::size_t field, std::int64_t rows);
  void pass_over_earlier_rows(std::size_t field, std::int64_t rows);

  const ParquetFile* file_;
  std::vector<int> fields_;
  arrow::MemoryPool* pool_;
  RowRange rows_left_;
  std::shared_ptr<arrow::Schema> schema_;
  /// For each leaf column, how many rows lie in the pages that were passed over unread.
  std::vector<std::int64_t> unread_rows_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::vector<std::unique_ptr<parquet::arrow::ColumnReader>> columns_;
  /// The reader that takes the place of `columns_[viewed_]`.
  std::unique_ptr<TextViews> views_;
  std::size_t viewed_ = 0;
  std::int64_t viewed_bytes_ = 0;
  std::uint64_t bytes_per_row_;
  /// The footer's sizes say nothing of a column with a dictionary, so the batches start small.
  std::uint64_t most_rows_ = 16;
};

/// The fields of a file's schema, without the values.
std::shared_ptr<arrow::Schema> schema_of(const ParquetFile& file, const std::vector<int>& fields);

}  // namespace headrace::tabular
