#include "pipeline/engine/scheduler.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace headrace {
namespace {

/// A wider window rides out a slow piece for longer, and holds more states and open files.
constexpr std::size_t window_per_job = 4;

/// The chunks of a piece with a state take turns, so it needs one in its turn and one ready.
constexpr std::size_t jobs_per_state = 2;

/// Stands for a piece that an earlier run had read, but not yet merged.
class EndedPiece final : public Piece {
 public:
  explicit EndedPiece(Bookmark start) : start_(start) {}

  [[nodiscard]] Bookmark start() const override { return start_; }
  Reading read(ChunkBuilder& /*chunk*/) override { return {.finished = true}; }
  void resume(const Bookmark& /*bookmark*/) override {}

 private:
  Bookmark start_;
};

[[noreturn]] void fail_other_pieces() {
  throw std::runtime_error("the inputs no longer split as they did when the state was saved");
}

}  // namespace

Scheduler::Scheduler(Source& source, std::span<Job> jobs, std::uint64_t reader_memory,
                     Counted earlier, std::optional<std::size_t> most_pieces)
    : source_(&source),
      earlier_(std::move(earlier)),
      most_pieces_(most_pieces),
      window_(most_pieces.value_or(window_per_job * jobs.size())),
      free_reader_memory_(reader_memory),
      free_sessions_(source.sessions()) {
  for (Job& job : jobs) free_jobs_.push_back(&job);
}

Job* Scheduler::next_job() {
  if (most_pieces_) {
    if (Job* const job = job_for_oldest(jobs_per_state)) return job;
    if (free_jobs_.size() <= jobs_per_state) return nullptr;  // They are kept for a later piece.
  }
  return job_for_oldest(SIZE_MAX);
}

Job* Scheduler::job_for_oldest(std::size_t most_jobs) {
  const auto has_room = [&](const auto& entry) {
    const OpenPiece& piece = *entry.second;
    return piece.waits_to_lead ? &piece == &open_.front() && piece.jobs_out == 0
                               : piece.jobs_out < most_jobs;
  };
  while (std::ranges::none_of(free_readers_, has_room) && !source_ended_ &&
         open_.size() < window_ && source_->is_ready()) {
    open_a_piece();
  }
  for (const auto& entry : free_readers_) {
    OpenPiece* const piece = entry.second;
    if (!has_room(entry)) continue;
    if (free_jobs_.size() <= (piece == &open_.front() ? 0 : 1)) return nullptr;
    if (!afford(*piece)) {
      if (piece->jobs_started == 0) return nullptr;
      continue;
    }
    Job& job = *free_jobs_.back();
    free_jobs_.pop_back();
    job.piece = piece;
    job.number = piece->jobs_started++;
    job.phase = Phase::any_order;
    ++piece->jobs_out;
    free_readers_.erase(job.piece->number);
    return &job;
  }
  return nullptr;
}

bool Scheduler::afford(OpenPiece& piece) {
  const bool starts = piece.jobs_started == 0;
  if (!starts && piece.jobs_out == 0) return true;
  const std::uint64_t memory = piece.needs.chunk_memory + (starts ? piece.needs.memory : 0);
  const std::size_t sessions = starts && piece.needs.session ? 1 : 0;
  if (memory > free_reader_memory_ || sessions > free_sessions_) return false;
  free_reader_memory_ -= memory;
  free_sessions_ -= sessions;
  piece.holds_session |= sessions > 0;
  return true;
}

void Scheduler::end_session(OpenPiece& piece) {
  if (std::exchange(piece.holds_session, false)) ++free_sessions_;
}

void Scheduler::open_a_piece() {
  std::unique_ptr<Piece> reader = source_->next_piece();
  source_ended_ = reader == nullptr;
  if (source_ended_ && pieces_ < earlier_.whole_pieces + earlier_.later_pieces.size()) {
    fail_other_pieces();
  }
  if (source_ended_) return;
  const std::uint64_t number = pieces_++;
  const Bookmark start = reader->start();
  if (number + 1 == earlier_.whole_pieces && start != earlier_.last_whole_start) {
    fail_other_pieces();
  }
  if (number < earlier_.whole_pieces) return;

  const std::uint64_t index = number - earlier_.whole_pieces;
  const PieceProgress earlier =
      index < earlier_.later_pieces.size() ? earlier_.later_pieces[index] : PieceProgress{};
  if (earlier.bookmark && start != earlier.start) fail_other_pieces();
  if (earlier.finished && most_pieces_) {
    reader = std::make_unique<EndedPiece>(start);
  } else if (earlier.finished) {
    // Behind an open piece it keeps its place in the window, as its states do in the reduction.
    if (!open_.empty()) open_.push_back({.number = number, .finished = true});
    return;
  }
  if (earlier.bookmark) reader->resume(*earlier.bookmark);
  open_.push_back(
      {.number = number, .start = start, .needs = reader->needs(), .reader = std::move(reader)});
  reader_is_free(open_.back());
}

void Scheduler::reader_is_free(OpenPiece& piece) {
  if (!piece.reader) return end_session(piece);
  free_readers_.emplace(piece.number, &piece);
}

void Scheduler::job_is_done(Job& job) {
  OpenPiece& piece = *job.piece;
  piece.finished |= job.reading.finished;
  if (--piece.jobs_out > 0) {
    free_reader_memory_ += piece.needs.chunk_memory;
  } else if (piece.finished) {
    free_reader_memory_ += piece.needs.chunk_memory + piece.needs.memory;
    end_session(piece);
  }
  free_jobs_.push_back(&job);
  while (!open_.empty() && open_.front().finished && open_.front().jobs_out == 0) open_.pop_front();
}

}  // namespace headrace
