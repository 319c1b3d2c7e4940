#pragma once

#include "headrace/source.hpp"
#include "stages/parquet/batch_reader.hpp"
#include "stages/parquet/budgeted_pool.hpp"

namespace headrace::tabular {

/// What the pieces of one file share.
struct Reads {
  const SourceSetup* setup;
  std::atomic<std::uint64_t>* spare;
  InputId input;
  std::shared_ptr<const ParquetFile> file;
  /// The fields to read, in rising order.
  std::vector<int> fields;
  /// A field whose values no chunk needs once they have been added to it.
  std::optional<int> viewed = {};
  /// It is null if only the CPU may decompress the pages.
  GpuSnappy* gpus = nullptr;
};

/// Gives a piece for each of the file's ranges that lies in the setup's stretch.
PieceRun pieces_of(const Reads& reads, const std::function<std::unique_ptr<Piece>(RowRange)>& make);

/// Reads a range of rows in batches, within the budget. A damaged page costs the rows from there to
/// the end of the range or of the row group. Its bookmarks are numbers of rows.
class RowRangePiece : public Piece {
 public:
  RowRangePiece(Reads reads, RowRange range);

  [[nodiscard]] Bookmark start() const final { return {reads_.input, range_.begin}; }
  Reading read(ChunkBuilder& chunk) final;
  void resume(const Bookmark& bookmark) final;

 protected:
  using Batch = std::shared_ptr<const arrow::RecordBatch>;

  /// Keeps what a chunk's records point to.
  struct Kept final : Loan {
    std::vector<std::shared_ptr<const void>> parts;
  };

  /// Where rows go.
  struct Target {
    ChunkBuilder& chunk;
    Skips& skips;
    Kept& kept;
  };

  /// Adds rows of the batch from `first` on, of which `row` is the place in the file. It returns
  /// how many it has used, which is at least one if the chunk is empty and the batch is not.
  virtual std::int64_t add(const Batch& batch, std::int64_t first, std::uint64_t row,
                           const Target& target) = 0;
  /// Is told of rows that could not be read.
  virtual void add_lost(RowRange /*rows*/, const Target& /*target*/) {}

  [[nodiscard]] const Reads& reads() const { return reads_; }
  /// A batch that has only the schema.
  [[nodiscard]] Batch no_rows() const;

 private:
  struct Lent;

  /// Returns false if the chunk must end without a further batch.
  bool next_batch(std::uint64_t wanted_bytes, const Target& target, Reading& reading);
  void lose_rows(Fault fault, const Target& target, Reading& reading);
  void let_go_of_batch();

  Reads reads_;
  RowRange range_;
  std::uint64_t row_;
  std::shared_ptr<BudgetedPool> pool_;
  std::unique_ptr<BatchReader> reader_;
  std::shared_ptr<Lent> batch_;
  std::int64_t used_ = 0;
  /// After a failure the batches are made smaller, down to one row. So the rows that are lost do
  /// not depend on where the batches happened to end.
  std::uint64_t most_rows_ = UINT64_MAX;
};

}  // namespace headrace::tabular
