// What `histogram` says of each file and of each frame, beside its totals.
#pragma once

#include <vector>

#include "headrace/parts/array_file.hpp"
#include "headrace/stage.hpp"
#include "stages/bytes/byte_counts.hpp"
#include "stages/bytes/frame_plots.hpp"

namespace headrace {

class FrameStatistics {
 public:
  static TableField files_field();
  static TableField frames_field();
  static std::vector<Field> files();

  struct State {
    struct File {
      std::uint64_t input = 0;
      std::uint64_t frames = 0;
      ChannelCounts counts;

      void save(StateWriter& out) const { out(input, frames, counts); }
      void load(StateReader& in) { in(input, frames, counts); }
    };

    // What is not in the outputs yet.
    std::vector<File> files;
    Spool rows;
    ArrayFile counts;
    // What has been committed.
    Timeline timeline;

    explicit State(const Spool& empty) : rows(empty), counts(empty) {}
    void append(const File& next);
    void merge(State&& later);
    void save(StateWriter& out) const { out(files, rows, counts, timeline); }
    void load(StateReader& in) { in(files, rows, counts, timeline); }
  };

  FrameStatistics(const StageSetup& setup, std::vector<Channel> channels);

  void add(State& state, const Frame& frame, const ChannelCounts& counts) const;
  /// Holds the last file back, since it may go on in the next chunk.
  void commit(State& state) const;
  void finish(State& state, const ChannelCounts& totals) const;

 private:
  void add_row(Table& table, Value::List cells, const Statistics& statistics,
               std::size_t channel) const;
  void list_files(State& state, std::size_t count) const;

  std::vector<Channel> channels_;
  std::size_t bins_;
  const Inputs* inputs_;
  const StageFolder* folder_;
  Table* files_;
  /// Null unless there is to be a row for each frame.
  Table* frames_;
};

}  // namespace headrace
