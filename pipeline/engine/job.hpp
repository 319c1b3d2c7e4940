#pragma once

#include <memory>
#include <vector>

#include "pipeline/any_stage.hpp"
#include "pipeline/source.hpp"

namespace headrace {

class GpuSlot;

/// One entry for each stage of the config. An entry is null where the stage has no state here.
using States = std::vector<std::unique_ptr<AnyState>>;

enum class Phase : std::uint8_t {
  any_order,
  /// For stages of Order::piece or Order::total, and those behind them. The chunks before this one
  /// have been counted: those of its piece or, if any stage has total order, all of them.
  in_turn,
  /// A piece's last job merges its states of Order::piece, once those before it have done so.
  merging,
};

/// A piece between its first chunk and its last.
struct OpenPiece {
  /// Pieces are numbered from 0 with no gap.
  std::uint64_t number = 0;
  Bookmark start = {};
  Needs needs = {};
  std::unique_ptr<Piece> reader = {};
  /// As its last Reading said.
  bool waits_to_lead = false;

  // Only the scheduler touches these.
  std::uint64_t jobs_started = 0;
  std::size_t jobs_out = 0;
  bool finished = false;
  bool holds_session = false;
};

/// The message of the flow graph: one chunk, with all the buffers it will need. A run has a fixed
/// number of jobs, which go round and round; that is what holds it to its budget.
struct Job {
  /// Host memory, which is pinned on the GPU lane.
  ChunkBuilder input;
  /// One for each stage. Only those of transforms have room.
  std::vector<ChunkBuilder> outputs;
  /// Null on the CPU lane.
  GpuSlot* gpu = nullptr;

  OpenPiece* piece = nullptr;
  /// The chunks of a piece are numbered from 0 with no gap; one with nothing in it goes round too.
  std::uint64_t number = 0;
  Phase phase = Phase::any_order;
  Reading reading = {};
  /// States made for this chunk alone.
  States own_states = {};
  /// States that go on to other chunks.
  States lent_states = {};
  /// Those of its piece, from its turn on.
  States* piece_states = nullptr;
};

}  // namespace headrace
