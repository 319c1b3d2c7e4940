#pragma once

#include <optional>
#include <string>

#include "pipeline/engine/job.hpp"
#include "pipeline/engine/reduction.hpp"

namespace headrace {

/// Numbers a source's pieces, and passes over what an earlier run has counted of them. The source
/// may leave out the inputs before that run's last whole piece. Not thread-safe.
class PieceFeed {
 public:
  PieceFeed(Source& source, const Inputs& inputs, Counted earlier);

  /// Takes one piece from the source. Empty if there was none, or if it is among the first whole
  /// ones. A later one that was read to its end comes as finished, with no reader, or else with an
  /// empty one if `pieces_have_states`, since its states have yet to be merged.
  /// Throws if the pieces are not those of the earlier run.
  std::optional<OpenPiece> take(bool pieces_have_states);

  [[nodiscard]] bool ended() const { return ended_; }
  /// No later piece has a lower one.
  [[nodiscard]] std::uint64_t next_number() const { return pieces_; }

 private:
  /// Changes `start` to `counted` if that stands for all the rest of its input.
  bool is_counted_as(const Bookmark& counted, Bookmark& start);
  [[noreturn]] void refuse_other_pieces(std::uint64_t input) const;

  Source* source_;
  const Inputs* inputs_;
  Counted earlier_;
  /// Of the latest piece, for when it is not the one that was expected.
  std::string last_failure_;
  /// One that an earlier run counted to its end, whatever pieces it has now.
  std::optional<std::uint64_t> counted_input_;
  std::uint64_t pieces_ = 0;
  bool ended_ = false;
};

}  // namespace headrace
