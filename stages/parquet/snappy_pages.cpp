#include "stages/parquet/snappy_pages.hpp"

#include <parquet/column_page.h>
#include <snappy-c.h>

#include <chrono>

#include "stages/parquet/arrow_calls.hpp"

namespace headrace::tabular {
namespace {

void require(bool is_valid) {
  if (!is_valid) throw std::runtime_error("a page is not valid Snappy");
}

/// Returns nothing for a page that is not compressed.
std::optional<PackedPage> packed_part_of(const parquet::Page& page) {
  constexpr std::size_t most_growth = 32;  // Three bytes stand for at most 64.
  const auto* const data = dynamic_cast<const parquet::DataPage*>(&page);
  const auto* const second = dynamic_cast<const parquet::DataPageV2*>(&page);
  if (second != nullptr && !second->is_compressed()) return std::nullopt;
  if (data == nullptr && page.type() != parquet::PageType::DICTIONARY_PAGE) return std::nullopt;
  const std::int64_t levels = second == nullptr
                                  ? 0
                                  : std::int64_t{second->definition_levels_byte_length()} +
                                        second->repetition_levels_byte_length();
  require(levels >= 0 && levels <= page.size());
  const Bytes stored(page.data(), page.size());
  PackedPage packed{stored.first(levels), stored.subspan(levels)};
  const std::string_view stream = as_string(packed.stream);
  require(stream.empty() || snappy_uncompressed_length(stream.data(), stream.size(),
                                                       &packed.stream_output) == SNAPPY_OK);
  require(packed.stream_output <= most_growth * stream.size() && packed.plain_size() <= INT32_MAX &&
          (data == nullptr || std::cmp_equal(packed.plain_size(), data->uncompressed_size())));
  return packed;
}

std::shared_ptr<parquet::Page> with_bytes(const parquet::Page& page, Bytes plain) {
  const auto bytes = std::make_shared<arrow::Buffer>(plain.data(), std::ssize(plain));
  if (const auto* const own = dynamic_cast<const parquet::DictionaryPage*>(&page))
    return std::make_shared<parquet::DictionaryPage>(bytes, own->num_values(), own->encoding(),
                                                     own->is_sorted());
  if (const auto* const own = dynamic_cast<const parquet::DataPageV1*>(&page))
    return std::make_shared<parquet::DataPageV1>(
        bytes, own->num_values(), own->encoding(), own->definition_level_encoding(),
        own->repetition_level_encoding(), own->uncompressed_size());
  const auto& own = dynamic_cast<const parquet::DataPageV2&>(page);
  return std::make_shared<parquet::DataPageV2>(
      bytes, own.num_values(), own.num_nulls(), own.num_rows(), own.encoding(),
      own.definition_levels_byte_length(), own.repetition_levels_byte_length(),
      own.uncompressed_size());
}

class SnappyPages final : public parquet::PageReader {
 public:
  SnappyPages(std::unique_ptr<parquet::PageReader> stored, arrow::MemoryPool* pool, GpuSnappy* gpus)
      : stored_(std::move(stored)),
        plain_(value_of(arrow::AllocateResizableBuffer(0, pool))),
        gpus_(gpus) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    current_ = {};
    current_ = ahead_ ? std::move(*ahead_) : fetch();
    ahead_.reset();
    if (current_.error) std::rethrow_exception(current_.error);
    if (!current_.packed) return current_.page;
    const PackedPage packed = *current_.packed;
    if (!current_.trip) return with_bytes(*current_.page, on_the_cpu(packed));
    // The GPU works on the next page while this one is being read.
    ahead_ = fetch();
    const std::optional<Bytes> plain = current_.trip->finish();
    return with_bytes(*std::exchange(current_.page, nullptr), plain ? *plain : on_the_cpu(packed));
  }
  void set_max_page_header_size(std::uint32_t size) override {
    stored_->set_max_page_header_size(size);
  }

 private:
  /// The bytes of `page` and `packed` last only until the next fetch(), unless they are pinned.
  struct Fetched {
    std::shared_ptr<parquet::Page> page;
    std::optional<PackedPage> packed;
    std::unique_ptr<GpuSnappy::Trip> trip;
    /// It is thrown in the page's turn, so that reading ahead costs no rows of the page before.
    std::exception_ptr error;
  };

  Fetched fetch() {
    Fetched next;
    try {
      next.page = stored_->NextPage();
      if (next.page) next.packed = packed_part_of(*next.page);
      if (!next.packed) return next;
      if (const auto* const pinned = dynamic_cast<const PinnedPage*>(next.page->buffer().get()))
        next.trip = gpus_->send(*next.packed, pinned->room);
    } catch (...) {
      next.error = std::current_exception();
    }
    return next;
  }

  Bytes on_the_cpu(const PackedPage& page) {
    resize(*plain_, static_cast<std::int64_t>(page.plain_size()));
    char* const to = std::ranges::copy(as_string(page.prefix), plain_->mutable_data_as<char>()).out;
    const std::string_view stream = as_string(page.stream);
    std::size_t size = page.stream_output;
    const auto begin = std::chrono::steady_clock::now();
    require(size == 0 || snappy_uncompress(stream.data(), stream.size(), to, &size) == SNAPPY_OK);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - begin;
    if (gpus_ != nullptr) gpus_->note_cpu(page, taken.count());
    return {plain_->data(), page.plain_size()};
  }

  std::unique_ptr<parquet::PageReader> stored_;
  std::unique_ptr<arrow::ResizableBuffer> plain_;
  GpuSnappy* gpus_;
  Fetched current_;
  std::optional<Fetched> ahead_;
};

}  // namespace

std::unique_ptr<parquet::PageReader> snappy_pages(std::unique_ptr<parquet::PageReader> stored,
                                                  arrow::MemoryPool* pool, GpuSnappy* gpus) {
  return std::make_unique<SnappyPages>(std::move(stored), pool, gpus);
}

}  // namespace headrace::tabular
