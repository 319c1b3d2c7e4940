#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "pipeline/engine/job.hpp"
#include "pipeline/engine/reduction.hpp"

namespace headrace {

/// Pairs free jobs with pieces whose readers are free, the oldest piece first. Two rules keep a run
/// from deadlock and within its budget: the last free job goes only to the oldest piece, and pieces
/// open only within a window of that one. Pieces start in order, each once its needs can be met.
/// Those include one chunk; it gets further ones on their way while memory is left. Not
/// thread-safe.
class Scheduler {
 public:
  /// Passes over what `earlier` says has been counted. `most_pieces` is set if pieces have states
  /// of their own. No more than that are then under way, and the jobs are spread over them.
  Scheduler(Source& source, std::span<Job> jobs, std::uint64_t reader_memory, Counted earlier,
            std::optional<std::size_t> most_pieces = {});

  [[nodiscard]] std::size_t sessions() const { return source_->sessions(); }

  /// Null if nothing can start now.
  Job* next_job();
  std::function<void()> next_survey() { return source_->next_survey(); }

  /// The piece's last read has returned. It has more to give unless its reader is gone.
  void reader_is_free(OpenPiece& piece);
  void job_is_done(Job& job);

  /// Whether every piece of the source has gone all the way through.
  [[nodiscard]] bool complete() const { return source_ended_ && open_.empty(); }

 private:
  /// For the oldest piece that can take one, and has fewer than `most_jobs`.
  Job* job_for_oldest(std::size_t most_jobs);
  void open_a_piece();
  /// Takes what the piece needs for one more job, or returns false.
  bool afford(OpenPiece& piece);
  void end_session(OpenPiece& piece);

  Source* source_;
  Counted earlier_;
  std::optional<std::size_t> most_pieces_;
  std::size_t window_;
  std::uint64_t free_reader_memory_;
  std::size_t free_sessions_;
  std::vector<Job*> free_jobs_;
  std::deque<OpenPiece> open_;
  std::map<std::uint64_t, OpenPiece*> free_readers_;
  std::uint64_t pieces_ = 0;
  bool source_ended_ = false;
};

}  // namespace headrace
