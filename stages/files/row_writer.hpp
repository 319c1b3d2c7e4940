#pragma once

#include "pipeline/array_file.hpp"
#include "pipeline/stage.hpp"

namespace headrace {

/// What `write` does with rows.
class RowWriter {
 public:
  static std::vector<Field> files();

  struct State {
    std::uint64_t rows = 0;
    /// CSV, and rows that were made from frames, have no place until those before them are known.
    Spool text;
    std::uint64_t text_written = 0;
    ArrayFile array;

    explicit State(const Spool& empty) : text(empty), array(empty) {}
    void merge(State&& later) {
      rows += later.rows;
      text.merge(std::move(later.text));
      array.merge(std::move(later.array));
    }
    void save(StateWriter& out) const { out(rows, text, text_written, array); }
    void load(StateReader& in) { in(rows, text, text_written, array); }
  };

  explicit RowWriter(const StageSetup& setup);

  void update(State& state, const Chunk& chunk) const;
  void commit(State& state) const;
  [[nodiscard]] Report report(State& state) const;

 private:
  bool is_csv_;
  RowLayout rows_;
  std::string header_;
  const StageFolder* folder_;
};

}  // namespace headrace
