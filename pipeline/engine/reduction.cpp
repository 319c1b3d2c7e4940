#include "pipeline/engine/reduction.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace headrace {
namespace {

void save_faults(const auto& faults, StateWriter& out) {
  out(std::uint64_t{faults.size()});
  for (const auto& [input, message] : faults) out(input, message);
}

void load_faults(auto& faults, StateReader& in) {
  for (auto left = in.next<std::uint64_t>(); left > 0; --left) {
    faults.insert(faults.end(), {in.next<InputId>(), in.next<std::string>()});
  }
}

/// The earliest facts of an input stand, and the counts add up.
void add_facts(std::map<InputId, FrameFacts>& all, const FrameFacts& later) {
  const auto [entry, is_first] = all.try_emplace(later.input, later);
  if (is_first) return;
  entry->second.frames += later.frames;
  if (entry->second.decoder != later.decoder) entry->second.decoder = "mixed";
}

void save_facts(const std::map<InputId, FrameFacts>& all, StateWriter& out) {
  out(std::uint64_t{all.size()});
  for (const auto& [input, facts] : all)
    out(input, facts.width, facts.height, facts.codec, facts.decoder, facts.frames);
}

void load_facts(std::map<InputId, FrameFacts>& all, StateReader& in) {
  for (auto left = in.next<std::uint64_t>(); left > 0; --left) {
    FrameFacts facts;
    in(facts.input, facts.width, facts.height, facts.codec, facts.decoder, facts.frames);
    add_facts(all, facts);
  }
}

}  // namespace

Reduction::Reduction(StageTree& stages, std::size_t inputs)
    : stages_(&stages), ledger_{.gave_data = std::vector<std::uint8_t>(inputs)} {}

Reduction::Released Reduction::arrive(Job& job) {
  Released released;
  const std::size_t index = job.piece->number - whole_pieces_;
  if (index >= open_.size()) open_.resize(index + 1);
  if (job.phase == Phase::merging) {
    released.done.push_back(&job);
    stages_->drop_merged(open_.front().states);
    retire_oldest(released);
  } else {
    open_[index].held.emplace(job.number, &job);
    release(open_[index], released);
  }
  if (index == 0) advance(released);
  return released;
}

void Reduction::advance(Released& released) {
  while (!open_.empty()) {
    PieceSum& oldest = open_.front();
    stages_->commit(oldest.states);
    if (Job* const last = std::exchange(oldest.last_job, nullptr)) {
      last->phase = Phase::merging;
      released.to_lane.push_back(last);
    }
    if (!oldest.progress.finished || stages_->has_piece_order()) return;
    retire_oldest(released);
  }
}

void Reduction::release(PieceSum& piece, Released& released) {
  while (auto next = piece.held.extract(piece.next_job)) {
    Job& job = *next.mapped();
    if (stages_->is_last_phase(job.phase)) {
      count(job, piece);
      if (job.reading.finished && stages_->has_piece_order()) {
        piece.last_job = &job;
      } else {
        released.done.push_back(&job);
      }
    } else if (&piece == &open_.front() || !stages_->has_total_order()) {
      piece.states.resize(stages_->size());
      job.piece_states = &piece.states;
      job.phase = Phase::in_turn;
      return released.to_lane.push_back(&job);
    } else {
      piece.held.insert(std::move(next));
      return;
    }
  }
}

void Reduction::count(Job& job, PieceSum& piece) {
  stages_->merge(piece.states, job.own_states);
  ++piece.next_job;
  piece.progress = {.start = job.piece->start,
                    .bookmark = job.reading.bookmark,
                    .finished = job.reading.finished};
  std::ranges::move(job.reading.faults, std::back_inserter(piece.faults));

  piece.skips.merge(job.reading.skips);

  const Chunk chunk = job.input.chunk();
  for (const Segment& segment : chunk.segments) {
    if (!segment.data.empty()) ledger_.gave_data.at(segment.input) = 1;
  }
  for (const Frame& frame : chunk.frames) ledger_.gave_data.at(frame.input) = 1;
  if (job.reading.facts) {
    job.reading.facts->frames = chunk.frames.size();
    add_facts(piece.frames, *job.reading.facts);
  }
  ledger_.bytes += chunk.bytes();
  ledger_.consumed += job.reading.consumed;
  if (!chunk.empty()) ++(job.gpu != nullptr ? ledger_.cuda_chunks : ledger_.cpu_chunks);
}

void Reduction::retire_oldest(Released& released) {
  stages_->merge(stages_->totals(), open_.front().states);
  for (Fault& fault : open_.front().faults) {
    ledger_.faults.try_emplace(fault.input, std::move(fault.message));
  }
  for (const auto& [input, facts] : open_.front().frames) add_facts(ledger_.frames, facts);
  ledger_.skips.merge(open_.front().skips);
  last_whole_start_ = open_.front().progress.start;
  open_.pop_front();
  ++whole_pieces_;
  if (!open_.empty()) release(open_.front(), released);
}

std::vector<States*> Reduction::states_of_pieces() {
  std::vector<States*> all;
  all.reserve(open_.size());
  for (PieceSum& piece : open_) all.push_back(&piece.states);
  return all;
}

const Skips& Reduction::next_skips() const {
  static const Skips none;
  return open_.empty() ? none : open_.front().skips;
}

Counted Reduction::counted() const {
  Counted counted{
      .whole_pieces = whole_pieces_, .last_whole_start = last_whole_start_, .later_pieces = {}};
  for (const PieceSum& piece : open_) counted.later_pieces.push_back(piece.progress);
  return counted;
}

void Reduction::save(StateWriter& out) const {
  out(ledger_.bytes, ledger_.consumed, ledger_.cpu_chunks, ledger_.cuda_chunks, ledger_.gave_data);
  save_faults(ledger_.faults, out);
  save_facts(ledger_.frames, out);
  out(ledger_.skips);
  out(whole_pieces_, last_whole_start_, std::uint64_t{open_.size()});
  for (const PieceSum& piece : open_) {
    out(piece.progress.start, piece.progress.finished, piece.progress.bookmark.has_value(),
        piece.progress.bookmark.value_or(Bookmark{}));
    save_faults(piece.faults, out);
    save_facts(piece.frames, out);
    out(piece.skips);
    stages_->save(piece.states, out);
  }
}

void Reduction::load(StateReader& in) {
  const std::size_t inputs = ledger_.gave_data.size();
  in(ledger_.bytes, ledger_.consumed, ledger_.cpu_chunks, ledger_.cuda_chunks, ledger_.gave_data);
  if (ledger_.gave_data.size() != inputs) {
    throw std::runtime_error("the saved state is of other inputs");
  }
  load_faults(ledger_.faults, in);
  load_facts(ledger_.frames, in);
  in(ledger_.skips);
  in(whole_pieces_, last_whole_start_);
  for (auto left = in.next<std::uint64_t>(); left > 0; --left) {
    PieceSum& piece = open_.emplace_back();
    in(piece.progress.start);
    piece.progress.finished = in.next<std::uint8_t>() != 0;
    const bool started = in.next<std::uint8_t>() != 0;
    if (const auto bookmark = in.next<Bookmark>(); started) piece.progress.bookmark = bookmark;
    load_faults(piece.faults, in);
    load_facts(piece.frames, in);
    in(piece.skips);
    piece.states = stages_->load(in);
  }
}

}  // namespace headrace
