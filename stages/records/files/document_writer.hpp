#pragma once

#include "headrace/stage.hpp"
#include "stages/records/files/documents/file_maker.hpp"
#include "stages/records/files/documents/shuffle.hpp"
#include "stages/records/files/documents/slicer.hpp"

namespace headrace {

/// What `write` does with documents. Workers encode and compress the records of a chunk as slices,
/// and the slices are joined in order. A slice waits in the state if it is open, if only the merge
/// of the shards can place it, if it is to be shuffled, or if it would go into a part while its
/// input may yet prove corrupt.
class DocumentWriter {
 public:
  static constexpr Hooks hooks{Hook::commit, Hook::working_bytes, Hook::writes_in_shards,
                               Hook::version};

  static std::vector<Field> files();
  /// Returns the computed columns that may replace keys of the records, or else the tokens.
  static std::vector<ColumnField> columns_read(const Value& options, const Schema& input);

  struct State {
    static constexpr std::uint32_t version = 2;

    /// The slices that commit() has not seen, and those that it has held back.
    writing::SliceQueue fresh;
    writing::SliceQueue waiting;
    /// Whether the waiting slices must stay to the end. Otherwise they are all of `waiting_input`.
    bool waits_to_the_end = false;
    std::uint64_t waiting_input = 0;
    /// The inputs that are corrupt. Nothing of them is kept.
    std::vector<std::uint64_t> spoilt;
    writing::Findings findings;
    writing::Progress progress;

    explicit State(const DocumentWriter& stage)
        : fresh(stage.spool_, stage.for_fresh_slices_),
          waiting(stage.spool_, stage.for_waiting_slices_),
          progress(stage.spool_),
          stage_(&stage) {}
    void merge(State&& later);
    void save(StateWriter& out) const {
      out(fresh, waiting, waits_to_the_end, waiting_input, spoilt, findings, progress);
    }
    void load(StateReader& in);

   private:
    void load_version_1(StateReader& in);

    const DocumentWriter* stage_;
  };

  explicit DocumentWriter(const StageSetup& setup);

  [[nodiscard]] std::size_t working_bytes(std::size_t input_bytes) const;
  static bool writes_in_shards() { return true; }

  void update(State& state, const Chunk& chunk) const {
    slicer_.slice(chunk, state.fresh, state.findings);
  }
  void commit(State& state) const;
  [[nodiscard]] Report report(State& state) const;

 private:
  void place(writing::Slice slice, State& state) const;
  /// Gives the waiting slices of the inputs that are not corrupt, as many at a time as the workers
  /// have the memory to close.
  void drain_the_waiting(State& state,
                         const std::function<void(std::vector<writing::Slice>)>& take) const;
  /// The records of a corrupt input have already added their keys and types to the findings.
  void find_the_columns_again(State& state) const;
  /// Closes the waiting slices that are open, and puts them all into files.
  void place_the_waiting(State& state) const;
  [[nodiscard]] std::vector<std::string> notes_on(const State& state) const;

  writing::Settings settings_;
  writing::Slicer slicer_;
  writing::FileMaker files_;
  writing::Shuffle::Terms shuffle_;
  Spool spool_;
  /// The memory that is free for the fresh slices of all the states. Every open piece but the
  /// oldest must keep its slices until its turn.
  mutable std::atomic<std::uint64_t> for_fresh_slices_;
  /// Only the totals have waiting slices.
  std::uint64_t for_waiting_slices_;
  const StageFolder* folder_;
  std::size_t inputs_;
  ShardRange stretch_;
  bool is_shard_;
  std::string note_on_partitions_;
  std::uint64_t bytes_to_close_at_once_;
};

}  // namespace headrace
