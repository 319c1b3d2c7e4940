#pragma once

#include <memory>
#include <vector>

#include "headrace/parts/any_stage.hpp"
#include "headrace/source.hpp"
#include "pipeline/timing/stopwatch.hpp"

namespace headrace {

class GpuLane;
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
  /// Of its reads so far.
  double bytes_read = 0;
  double seconds_read = 0;
  std::optional<double> waits_for_pipe_since = {};
  /// The lane that had its states last, unless that is the CPU's.
  GpuLane* holder = nullptr;

  // Only the scheduler touches these.
  std::uint64_t jobs_started = 0;
  std::size_t jobs_out = 0;
  bool finished = false;
  bool holds_session = false;
  /// Whether threads of its own decode it for a GPU lane. See Shares::crews.
  bool has_crew = false;
  /// The lane on whose GPU it is decoded, or 0.
  std::size_t decoder = 0;
};

/// The message of the flow graph: one chunk, with all the buffers it will need. A run has a fixed
/// number of jobs, which go round and round; that is what holds it to its budget.
struct Job {
  /// Host memory, which is pinned on the GPU lane.
  ChunkBuilder input;
  /// One for each stage. Only those of transforms have room.
  std::vector<ChunkBuilder> outputs;
  /// 0 is the CPU's.
  std::size_t lane = 0;
  /// Both are null on the CPU lane.
  GpuLane* gpu_lane = nullptr;
  GpuSlot* gpu = nullptr;

  OpenPiece* piece = nullptr;
  /// The chunks of a piece are numbered from 0 with no gap; one with nothing in it goes round too.
  std::uint64_t number = 0;
  Phase phase = Phase::any_order;
  /// Whether an engine thread reads it.
  bool is_read_aside = false;
  Reading reading = {};
  Times times = {};
  /// States made for this chunk alone.
  States own_states = {};
  /// States that go on to other chunks.
  States lent_states = {};
  /// Those of its piece, from its turn on.
  States* piece_states = nullptr;
};

}  // namespace headrace
