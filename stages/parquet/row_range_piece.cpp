#include "stages/parquet/row_range_piece.hpp"

#include <arrow/memory_pool.h>
#include <arrow/util/byte_size.h>
#include <fmt/core.h>

#include <system_error>

#include "stages/parquet/arrow_calls.hpp"

namespace headrace::tabular {

/// A batch, which counts against the piece's memory until only chunks hold it.
struct RowRangePiece::Lent {
  Lent(std::shared_ptr<BudgetedPool> own_pool, std::shared_ptr<arrow::RecordBatch> own_rows)
      : pool(std::move(own_pool)),
        rows(std::move(own_rows)),
        bytes(arrow::util::TotalBufferSize(*rows)) {}
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;
  ~Lent() {
    rows.reset();
    pool->lend(-lent_bytes);
  }

  std::shared_ptr<BudgetedPool> pool;
  std::shared_ptr<arrow::RecordBatch> rows;
  std::int64_t bytes;
  std::int64_t lent_bytes = 0;
};

PieceRun pieces_of(const Reads& reads,
                   const std::function<std::unique_ptr<Piece>(RowRange)>& make) {
  std::vector<RowRange> ranges = reads.file->ranges_for(reads.fields);
  const ShardRange::Range own =
      reads.setup->stretch.share_of(reads.input, std::max<std::uint64_t>(1, reads.file->rows()));
  std::erase_if(ranges, [own](RowRange range) {
    const std::uint64_t middle = (range.begin + range.end) / 2;
    return middle < own.begin || middle >= own.end;
  });
  return [ranges = std::move(ranges), make, next = std::size_t{0}]() mutable {
    return next < ranges.size() ? make(ranges[next++]) : nullptr;
  };
}

RowRangePiece::RowRangePiece(Reads reads, RowRange range)
    : reads_(std::move(reads)),
      range_(range),
      row_(range.begin),
      pool_(std::make_shared<BudgetedPool>(*reads_.spare, reads_.setup->memory)) {}

void RowRangePiece::resume(const Bookmark& bookmark) {
  row_ = std::clamp(bookmark.offset, range_.begin, range_.end);
}

Reading RowRangePiece::read(ChunkBuilder& chunk) {
  constexpr std::uint64_t most_batch_bytes = 512 << 10;  // It stays in cache until it is copied.
  const std::uint64_t first = row_;
  const std::uint64_t capacity = chunk.space().size();
  auto kept = std::make_unique<Kept>();
  Reading reading{.has_decoded = true, .notices_changes = true};
  const Target target{chunk, reading.skips, *kept};
  if (range_.begin == range_.end) add(no_rows(), 0, 0, target);
  std::uint64_t held = 0;
  while (row_ < range_.end && held < capacity && !chunk.full()) {
    if (!batch_ && !next_batch(std::min(capacity / 2, most_batch_bytes), target, reading)) break;
    const std::int64_t rows = add({batch_, batch_->rows.get()}, used_, row_, target);
    held += batch_->bytes;
    row_ += rows;
    used_ += rows;
    if (used_ < batch_->rows->num_rows()) break;
    let_go_of_batch();
  }
  // A chunk that is larger than usual goes on its way alone, unless there is memory to spare.
  const std::uint64_t size = std::max<std::uint64_t>(held, chunk.chunk().data.size());
  reading.waits_to_lead |= size > 2 * capacity && 3 * size > reads_.setup->spare_for_a_chunk;
  reading.finished = row_ == range_.end;
  if (std::string change = reading.finished ? reads_.file->change() : ""; !change.empty())
    reading.faults.insert(reading.faults.begin(), {reads_.input, std::move(change)});
  reading.bookmark = {reads_.input, row_};
  const auto bytes_before = [this](std::uint64_t row) {
    return static_cast<std::uint64_t>(Cell::Whole{reads_.setup->inputs[reads_.input].size} * row /
                                      std::max<std::uint64_t>(1, reads_.file->rows()));
  };
  reading.consumed = bytes_before(row_) - bytes_before(first);
  reading.loan = std::move(kept);
  return reading;
}

RowRangePiece::Batch RowRangePiece::no_rows() const {
  return value_of(arrow::RecordBatch::MakeEmpty(schema_of(*reads_.file, reads_.fields),
                                                arrow::system_memory_pool()));
}

void RowRangePiece::let_go_of_batch() {
  batch_->lent_bytes = batch_->bytes - reader_->viewed_bytes();
  pool_->lend(batch_->lent_bytes);
  batch_.reset();
  used_ = 0;
}

bool RowRangePiece::next_batch(std::uint64_t wanted_bytes, const Target& target, Reading& reading) {
  std::string failure;
  try {
    if (reader_ && reader_->rows_left().end == row_) reader_.reset();
    if (!reader_)
      reader_ = std::make_unique<BatchReader>(*reads_.file, reads_.fields, row_, pool_.get(),
                                              reads_.viewed, reads_.gpus);
    batch_ = std::make_shared<Lent>(
        pool_, reader_->next(std::min(range_.end - row_, most_rows_), wanted_bytes));
    return true;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::bad_alloc&) {
    failure.clear();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  reader_.reset();
  const std::uint64_t needed = pool_->take_refusal();
  if (needed == 0 && failure.empty()) throw std::bad_alloc();
  if (needed > 0 && !pool_->is_leading()) {
    pool_->lead();
    reading.waits_to_lead = true;
  } else if (most_rows_ > 1) {
    most_rows_ = most_rows_ > 64 ? 64 : 1;
  } else {
    // What was refused may have been only the compressed form of a page.
    lose_rows(needed > 0 ? Fault{reads_.input, "it " + reads_.setup->lack_of_memory(3 * needed),
                                 /*lacks_memory=*/true}
                         : Fault{reads_.input, "it is damaged: " + failure},
              target, reading);
  }
  return false;
}

void RowRangePiece::lose_rows(Fault fault, const Target& target, Reading& reading) {
  const int group = reads_.file->group_of(row_);
  const RowRange lost{row_, std::min(range_.end, reads_.file->rows_of(group).end)};
  fault.message = fmt::format("lost the rows {} to {}, in row group {}, since {}", lost.begin + 1,
                              lost.end, group + 1, fault.message);
  reading.faults.push_back(std::move(fault));
  target.skips.add_lines(reads_.input, lost.end - lost.begin);
  add_lost(lost, target);
  row_ = lost.end;
  most_rows_ = UINT64_MAX;
}

}  // namespace headrace::tabular
