#include "stages/parquet/pages.hpp"

#include <arrow/buffer.h>
#include <parquet/column_page.h>
#include <parquet/metadata.h>

#include "stages/parquet/arrow_calls.hpp"
#include "stages/parquet/snappy_pages.hpp"

namespace headrace::tabular {
namespace {

/// Arrow's own stream reads the bytes of a page in order to pass over it.
class PageBytes final : public arrow::io::InputStream {
 public:
  /// `gpus` is null unless they may decompress the pages.
  PageBytes(const ParquetFile& file, std::int64_t offset, arrow::MemoryPool* pool, GpuSnappy* gpus)
      : file_(&file),
        gpus_(gpus),
        offset_(offset),
        window_(value_of(arrow::AllocateResizableBuffer(0, pool))) {}

  /// Where the header that was looked at last begins.
  [[nodiscard]] std::int64_t header_offset() const { return header_offset_; }
  /// The next read is that of a page that is not wanted. The stream goes on behind it, or at
  /// `offset`.
  void pass_over_page(std::optional<std::int64_t> offset) {
    passes_over_ = true;
    goes_on_at_ = offset;
  }

  arrow::Result<std::string_view> Peek(std::int64_t size) override {
    header_offset_ = offset_;
    return load(size, 0);
  }

  /// The bytes last until the next call.
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    constexpr std::int64_t for_the_next_header = 16 << 10;
    const bool passes_over = std::exchange(passes_over_, false);
    if (std::shared_ptr<arrow::Buffer> pinned = passes_over ? nullptr : read_for_a_gpu(size))
      return pinned;
    const std::string_view bytes = passes_over ? "" : load(size, for_the_next_header);
    offset_ = passes_over ? goes_on_at_.value_or(offset_ + size) : offset_ + std::ssize(bytes);
    return std::make_shared<arrow::Buffer>(bytes);
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* to) override {
    const std::shared_ptr<arrow::Buffer> bytes = value_of(Read(size));
    return std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(to)) -
           static_cast<std::uint8_t*>(to);
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return offset_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  /// Returns null if the page is not for a GPU.
  std::shared_ptr<arrow::Buffer> read_for_a_gpu(std::int64_t size) {
    if (gpus_ == nullptr || size > file_->size() - offset_) return nullptr;
    std::shared_ptr<PageBuffer> room = gpus_->room_for(size);
    if (!room) return nullptr;
    file_->read(offset_, {room->pinned.get(), static_cast<std::size_t>(size)});
    offset_ += size;
    return std::make_shared<PinnedPage>(std::move(room), size);
  }

  std::string_view load(std::int64_t size, std::int64_t ahead) {
    const std::int64_t left = std::max<std::int64_t>(0, file_->size() - offset_);
    size = std::min(size, left);
    if (size <= 0) return {};
    if (offset_ < window_offset_ || offset_ + size > window_offset_ + window_->size()) {
      resize(*window_, std::min(size + ahead, left));
      window_offset_ = offset_;
      file_->read(offset_, {window_->mutable_data(), static_cast<std::size_t>(window_->size())});
    }
    return std::string_view(*window_).substr(offset_ - window_offset_, size);
  }

  const ParquetFile* file_;
  GpuSnappy* gpus_;
  std::int64_t offset_;
  std::int64_t header_offset_ = 0;
  bool passes_over_ = false;
  std::optional<std::int64_t> goes_on_at_;
  std::unique_ptr<arrow::ResizableBuffer> window_;
  std::int64_t window_offset_ = 0;
};

std::int64_t start_of(const parquet::ColumnChunkMetaData& column) {
  std::int64_t start = column.data_page_offset();
  if (column.has_dictionary_page() && column.dictionary_page_offset() > 0)
    start = std::min(start, column.dictionary_page_offset());
  if (start < 0 || !column.file_path().empty())
    throw std::runtime_error("its pages are not in this file");
  return start;
}

/// Says of each data page whether it is passed over. The first one is left for the last page that
/// another reader has found before the wanted row.
auto filter_for(const PageRequest& request, PageBytes& bytes) {
  return [request, &bytes, is_there = false](const parquet::DataPageStats& page) mutable {
    std::int64_t& row = *request.unread_rows;
    if (is_there) return false;
    PageStarts& starts = request.file->page_starts();
    const std::optional<PageStarts::Start> known =
        row == 0 ? starts.last_before(request.group, request.column, request.first_row)
                 : std::nullopt;
    if (known) {
      row = known->row;
      bytes.pass_over_page(known->offset);
      return true;
    }
    is_there = row + page.num_values >= request.first_row;
    if (is_there && row > 0)
      starts.add(request.group, request.column, {row, bytes.header_offset()});
    if (is_there) return false;
    row += page.num_values;
    bytes.pass_over_page({});
    return true;
  };
}

}  // namespace

std::unique_ptr<parquet::PageReader> open_pages(const PageRequest& request) {
  const parquet::FileMetaData& footer = *request.file->footer();
  const auto chunk = footer.RowGroup(request.group)->ColumnChunk(request.column);
  const parquet::ColumnDescriptor& column = *footer.schema()->Column(request.column);
  const bool is_snappy = chunk->compression() == parquet::Compression::SNAPPY;
  const auto bytes = std::make_shared<PageBytes>(*request.file, start_of(*chunk), request.pool,
                                                 is_snappy ? request.gpus : nullptr);
  parquet::ReaderProperties properties(request.pool);
  properties.set_page_checksum_verification(true);
  // Arrow before 3.0 marked its pages of version 2 as not compressed, though they were.
  const bool has_wrong_marks = footer.writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
  std::unique_ptr<parquet::PageReader> pages = parquet::PageReader::Open(
      bytes, chunk->num_values(),
      is_snappy ? parquet::Compression::UNCOMPRESSED : chunk->compression(), properties, column,
      has_wrong_marks);
  if (request.first_row > 0 && footer.schema()->GetColumnRoot(request.column)->is_primitive() &&
      column.max_repetition_level() == 0)
    pages->set_data_page_filter(filter_for(request, *bytes));
  if (!is_snappy) return pages;
  return snappy_pages(std::move(pages), request.pool, request.gpus);
}

}  // namespace headrace::tabular
