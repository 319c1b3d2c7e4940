#pragma once

#include <atomic>

#include "headrace/stage.hpp"

namespace headrace::pca {

/// What `project` does with its errors: it lists them all, and keeps the largest.
class ErrorList {
 public:
  static std::vector<TableField> tables();
  static std::vector<Field> files();

  struct Entry {
    std::uint64_t input;
    std::uint64_t number;
    double seconds;
    double error;
  };

  /// An entry among the largest.
  struct Outlier {
    Entry entry{};
    /// In RGB. Empty unless it may be in a picture.
    std::vector<std::uint8_t> preview = {};

    void save(StateWriter& out) const {
      out(entry.input, entry.number, entry.seconds, entry.error, preview);
    }
    void load(StateReader& in) {
      in(entry.input, entry.number, entry.seconds, entry.error, preview);
    }
  };

  struct State {
    std::uint64_t most;
    std::uint64_t rows = 0;
    double sum = 0;
    Spool entries;
    /// The largest first. Of equal ones, the earliest.
    std::vector<Outlier> top = {};

    void merge(State&& later);
    void save(StateWriter& out) const { out(rows, sum, entries, top); }
    void load(StateReader& in) { in(rows, sum, entries, top); }
  };

  explicit ErrorList(const StageSetup& setup);

  [[nodiscard]] State empty_state() const { return {.most = most_, .entries = spool_}; }
  /// What add() takes, with the errors themselves.
  [[nodiscard]] std::size_t bytes_per_row() const {
    return sizeof(Entry) + (3 * preview_size_.pixels());
  }
  /// No pixels if there is no picture to make.
  [[nodiscard]] Size preview_size() const { return preview_size_; }

  /// The errors of a chunk, for a new state. `draw` is asked for the previews of the frames that
  /// may be among the largest.
  void add(State& state, const Chunk& chunk, std::span<const double> errors,
           const std::function<void(std::size_t, const Canvas&)>& draw) const;
  void commit(State& state) const;
  [[nodiscard]] Report report(State& state) const;

 private:
  [[nodiscard]] Value::List cells_of(const Entry& entry) const;
  void draw_sheet(const std::vector<Outlier>& top) const;

  RowLayout rows_;
  std::uint64_t most_;
  bool lists_all_;
  Spool spool_;
  Table* errors_;
  Table* top_;
  const StageFolder* folder_;
  Size preview_size_;
  /// What a later error must beat to be among the largest.
  mutable std::atomic<double> least_ = -1;
};

}  // namespace headrace::pca
