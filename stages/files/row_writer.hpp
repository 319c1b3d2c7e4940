#pragma once

#include "pipeline/stage.hpp"

namespace headrace {

/// What `write` does with rows.
class RowWriter {
 public:
  static std::vector<Field> files();

  struct State {
    std::uint64_t rows = 0;
    /// Of CSV, whose rows have no place until those before them are known.
    Spool text;
    std::uint64_t text_written = 0;

    explicit State(Spool empty) : text(std::move(empty)) {}
    void merge(State&& later) {
      rows += later.rows;
      text.merge(std::move(later.text));
    }
    void save(StateWriter& out) const { out(rows, text, text_written); }
    void load(StateReader& in) { in(rows, text, text_written); }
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
