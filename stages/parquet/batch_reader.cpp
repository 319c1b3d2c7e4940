#include "stages/parquet/batch_reader.hpp"

#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <arrow/util/byte_size.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "headrace/help.hpp"
#include "stages/parquet/arrow_calls.hpp"
#include "stages/parquet/pages.hpp"

namespace headrace::tabular {
namespace {

/// Shows Arrow's reader a row group whose pages come from open_pages().
class OwnPages final : public parquet::RowGroupReader::Contents {
 public:
  /// The request's `unread_rows` point to a number for each column.
  explicit OwnPages(const PageRequest& request)
      : request_(request),
        group_(request.file->footer()->RowGroup(request.group)),
        properties_(request.pool) {}

  std::unique_ptr<parquet::PageReader> GetColumnPageReader(int column) override {
    PageRequest own = request_;
    own.column = column;
    own.unread_rows += column;
    return open_pages(own);
  }
  [[nodiscard]] const parquet::RowGroupMetaData* metadata() const override { return group_.get(); }
  [[nodiscard]] const parquet::ReaderProperties* properties() const override {
    return &properties_;
  }

 private:
  PageRequest request_;
  std::unique_ptr<parquet::RowGroupMetaData> group_;
  parquet::ReaderProperties properties_;
};

/// Shows Arrow's reader a file that has only that row group.
class OneRowGroup final : public parquet::ParquetFileReader::Contents {
 public:
  explicit OneRowGroup(const PageRequest& request)
      : request_(request), footer_(request.file->footer()->Subset({request.group})) {}

  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int /*group*/) override {
    return std::make_shared<parquet::RowGroupReader>(std::make_unique<OwnPages>(request_));
  }
  void Close() override {}
  [[nodiscard]] std::shared_ptr<parquet::FileMetaData> metadata() const override { return footer_; }
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override { return nullptr; }
  parquet::BloomFilterReader& GetBloomFilterReader() override {
    throw std::logic_error("Bloom filters are not read");
  }

 private:
  PageRequest request_;
  std::shared_ptr<parquet::FileMetaData> footer_;
};

}  // namespace

std::shared_ptr<arrow::Schema> schema_of(const ParquetFile& file, const std::vector<int>& fields) {
  if (std::ssize(fields) == file.schema()->num_fields()) return file.schema();
  arrow::FieldVector some;
  for (const int field : fields) some.push_back(file.schema()->field(field));
  return arrow::schema(some);
}

BatchReader::BatchReader(const ParquetFile& file, std::vector<int> fields, std::uint64_t first_row,
                         arrow::MemoryPool* pool, std::optional<int> viewed, GpuSnappy* gpus)
    : file_(&file),
      fields_(std::move(fields)),
      pool_(pool),
      rows_left_(file.rows_of(file.group_of(first_row))),
      schema_(schema_of(file, fields_)),
      unread_rows_(file.footer()->num_columns()),
      columns_(fields_.size()),
      bytes_per_row_(1 + (file.bytes_of(file.group_of(first_row), fields_) /
                          (rows_left_.end - rows_left_.begin))) {
  const auto earlier =
      static_cast<std::int64_t>(first_row - std::exchange(rows_left_.begin, first_row));
  auto group = std::make_unique<parquet::ParquetFileReader>();
  group->Open(std::make_unique<OneRowGroup>(
      PageRequest{&file, file.group_of(first_row), 0, earlier, pool, unread_rows_.data(), gpus}));
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  reader_ = value_of(parquet::arrow::FileReader::Make(pool, std::move(group), properties));
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    if (fields_[field] == viewed &&
        TextViews::suit(file, file.group_of(first_row), fields_[field])) {
      const int column = file.flat_column(fields_[field]).value_or(0);
      views_ = std::make_unique<TextViews>(PageRequest{&file, file.group_of(first_row), column,
                                                       earlier, pool, &unread_rows_[column], gpus});
      viewed_ = field;
      const auto place = static_cast<int>(field);
      schema_ =
          value_of(schema_->SetField(place, schema_->field(place)->WithType(arrow::utf8_view())));
    } else {
      check(reader_->GetColumn(fields_[field], &columns_[field]));
    }
    if (earlier > 0) pass_over_earlier_rows(field, earlier);
  }
}

void BatchReader::pass_over_earlier_rows(std::size_t field, std::int64_t rows) {
  constexpr std::int64_t step_bytes = 128 << 10;
  std::int64_t left = rows - read(field, 1)->length();
  if (const std::optional<int> column = file_->flat_column(fields_[field]))
    left -= unread_rows_[*column];
  for (std::int64_t step = 1; left > 0;) {
    const std::shared_ptr<arrow::Array> some = read(field, std::min(step, left));
    left -= some->length();
    step = std::clamp(step * step_bytes / (1 + arrow::util::TotalBufferSize(*some)),
                      std::int64_t{1}, 4 * step);
  }
}

std::shared_ptr<arrow::Array> BatchReader::read(std::size_t field, std::int64_t rows) try {
  if (views_ && field == viewed_) {
    std::shared_ptr<arrow::Array> texts = views_->next(rows);
    if (texts->length() == 0) throw std::runtime_error("its values end too early");
    viewed_bytes_ = texts->data()->buffers.back()->size();
    return texts;
  }
  std::shared_ptr<arrow::ChunkedArray> values;
  check(columns_[field]->NextBatch(rows, &values));
  if (!values || values->length() != rows) throw std::runtime_error("its values end too early");
  check(values->Validate());
  return values->num_chunks() == 1 ? values->chunk(0)
                                   : value_of(arrow::Concatenate(values->chunks(), pool_));
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  throw std::runtime_error("in the column " +
                           in_quotes(schema_->field(static_cast<int>(field))->name()) + ", " +
                           error.what());
}

std::shared_ptr<arrow::RecordBatch> BatchReader::next(std::uint64_t most,
                                                      std::uint64_t wanted_bytes) {
  constexpr std::uint64_t most_rows_ever = 16384;
  auto rows = static_cast<std::int64_t>(std::min(
      {most, most_rows_, 1 + (wanted_bytes / bytes_per_row_), rows_left_.end - rows_left_.begin}));
  arrow::ArrayVector arrays(fields_.size());
  if (views_) rows = (arrays[viewed_] = read(viewed_, rows))->length();
  for (std::size_t field = 0; field < fields_.size(); ++field) {
    if (!arrays[field]) arrays[field] = read(field, rows);
  }
  auto batch = arrow::RecordBatch::Make(schema_, rows, std::move(arrays));
  check(batch->Validate());
  rows_left_.begin += rows;
  bytes_per_row_ = 1 + (arrow::util::TotalBufferSize(*batch) / rows);
  most_rows_ = std::min(4 * most_rows_, most_rows_ever);
  return batch;
}

}  // namespace headrace::tabular
