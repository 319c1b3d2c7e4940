// How one memory budget is split before a run starts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "pipeline/config/config.hpp"
#include "pipeline/engine/stage_tree.hpp"

namespace headrace {

enum class Lane : std::uint8_t { cpu, cuda };

/// The number of jobs, and the buffers that each owns.
struct Buffers {
  std::size_t jobs;
  std::size_t chunk_bytes;
  /// One for each stage.
  std::vector<std::size_t> output_bytes;
  /// What the jobs leave for readers that hold much, such as decoders.
  std::uint64_t reader_memory;
  /// The part of that which the oldest piece is not owed.
  std::uint64_t spare_memory = 0;
  /// Set if pieces have states of their own: how many may be under way.
  std::optional<std::size_t> most_pieces = {};

  /// What a pool keeps for reuse is no longer counted against any piece, so it is kept small.
  [[nodiscard]] std::uint64_t pool_limit() const {
    return std::min(reader_memory / 4, std::uint64_t{1} << 30);
  }
};

/// The list of inputs comes off the top. Half of the rest is for buffers and readers, and the
/// stages share the other half equally.
class Budget {
 public:
  Budget(const Config& config, const Inputs& inputs);

  [[nodiscard]] std::uint64_t total() const { return total_; }
  [[nodiscard]] std::uint64_t stage_share() const { return half_ / stages_; }

  /// It depends on neither the threads nor the lane, and so neither does which inputs are too
  /// large.
  [[nodiscard]] std::uint64_t most_for_one_piece() const { return for_one_piece_; }
  /// Nor does this, so that the same inputs are cut into the same pieces on any machine.
  [[nodiscard]] std::uint64_t piece_bytes(const StageTree& stages) const;

  /// Takes smaller chunks, unless the config fixes their size, before it takes fewer jobs than
  /// there are threads. Throws UsageError if not even one job fits.
  [[nodiscard]] Buffers fit_buffers(const StageTree& stages, Lane lane, std::size_t threads) const;

 private:
  [[nodiscard]] std::size_t chosen_chunk_bytes(const StageTree& stages, Lane lane,
                                               std::size_t threads) const;
  [[nodiscard]] std::size_t jobs_that_fit(const StageTree& stages, Lane lane,
                                          std::size_t chunk_bytes) const;
  [[nodiscard]] std::uint64_t job_bytes(const StageTree& stages, Lane lane,
                                        std::size_t chunk_bytes) const;
  [[noreturn]] void refuse(std::uint64_t needed_half) const;

  std::uint64_t total_;
  std::uint64_t input_list_ = 0;
  std::uint64_t half_;
  std::size_t stages_;
  std::optional<std::uint64_t> chunk_size_;
  /// What is kept from the jobs, for the readers.
  std::uint64_t for_readers_ = 0;
  /// The part of that which one piece may take.
  std::uint64_t for_one_piece_ = 0;
  bool has_frames_;
  bool lists_documents_;
};

}  // namespace headrace
