#pragma once

#include "headrace/parts/array_file.hpp"
#include "headrace/stage.hpp"

namespace headrace {

/// What `write` does with rows.
class RowWriter {
 public:
  static std::vector<Field> files();

  struct State {
    std::uint64_t rows = 0;
    /// CSV, the rows of a shard, and rows that were made from frames, have no place until those
    /// before them are known.
    Spool unplaced;
    std::uint64_t placed = 0;
    ArrayFile array;

    explicit State(const Spool& empty) : unplaced(empty), array(empty) {}
    void merge(State&& later) {
      rows += later.rows;
      unplaced.merge(std::move(later.unplaced));
      array.merge(std::move(later.array));
    }
    void save(StateWriter& out) const { out(rows, unplaced, placed, array); }
    void load(StateReader& in) { in(rows, unplaced, placed, array); }
  };

  explicit RowWriter(const StageSetup& setup);

  void update(State& state, const Chunk& chunk) const;
  void commit(State& state) const;
  [[nodiscard]] Report report(State& state) const;

 private:
  bool is_csv_;
  bool is_shard_;
  RowLayout rows_;
  std::string header_;
  const StageFolder* folder_;
};

}  // namespace headrace
