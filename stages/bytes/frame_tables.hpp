// The two tables that `histogram` makes of frames.
#pragma once

#include <vector>

#include "pipeline/stage.hpp"
#include "stages/bytes/byte_counts.hpp"

namespace headrace {

class FrameTables {
 public:
  static TableField files_field() {
    return {
        "files",
        "For frames, a row for each input, over all 256 levels: `p1`, `p50` and `p99` are "
        "percentiles, and `black` and `white` are the shares at 0 and at 255.",
        {"path", "frames", "mean", "deviation", "entropy", "p1", "p50", "p99", "black", "white"}};
  }

  static TableField frames_field() {
    return {"frames",
            "With `per_frame`, the same for each frame.",
            {"path", "frame", "seconds", "mean", "deviation", "entropy", "p1", "p50", "p99",
             "black", "white"}};
  }

  /// The rows that are not in the tables yet.
  struct Pending {
    struct File {
      std::uint64_t input = 0;
      std::uint64_t frames = 0;
      ByteCounts counts;
    };

    std::vector<File> files;
    /// The numbers of each row of `frames`, one row after another.
    std::vector<double> frames;

    void append(const File& next);
    void merge(Pending&& later);
  };

  FrameTables(const StageSetup& setup, bool per_frame);

  void add(Pending& pending, const Frame& frame, const ByteCounts& gray) const;

  /// Holds the last file back unless `at_end`, since it may go on in the next chunk.
  void write(Pending& pending, bool at_end) const;

 private:
  const Inputs* inputs_;
  Table* files_;
  /// Null unless there is to be a row for each frame.
  Table* frames_;
};

}  // namespace headrace
