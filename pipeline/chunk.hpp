#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "pipeline/frame.hpp"

namespace headrace {

using Bytes = std::span<const std::uint8_t>;
using Buffer = std::span<std::uint8_t>;

/// What the chunks of a stream hold. Documents also read as bytes, and frames as rows.
enum class Kind : std::uint8_t { bytes, documents, frames, rows };

/// The part of a chunk that comes from one input. An empty input gives one empty segment.
struct Segment {
  InputId input;
  /// How many bytes of the input's stream came before.
  std::uint64_t position;
  Bytes data;
};

/// What a stage sees at a time. In a stage's CUDA form the data is in device memory, while the
/// list of segments stays on the host.
struct Chunk {
  Bytes data;
  /// In input order. They cover `data` with no gap.
  std::span<const Segment> segments;
  /// A chunk of frames has these instead, in input order.
  std::span<const Frame> frames = {};

  [[nodiscard]] bool empty() const { return segments.empty() && frames.empty(); }
};

/// Lets a reader or a transform make a chunk in the buffer that the engine set aside for it.
class ChunkBuilder {
 public:
  /// Bounds what the engine and the stages keep for the inputs of one chunk.
  static constexpr std::size_t most_segments = 1024;

  ChunkBuilder() = default;
  explicit ChunkBuilder(Buffer buffer, bool may_borrow = false)
      : buffer_(buffer), may_borrow_(may_borrow) {}

  /// Where the next segment's data goes.
  [[nodiscard]] Buffer space() const { return buffer_.subspan(size_); }
  [[nodiscard]] bool full() const {
    return space().empty() || segments_.size() + frames_.size() == most_segments;
  }
  [[nodiscard]] Chunk chunk() const;

  /// Takes the first `size` bytes of space() into the chunk. If they continue the last segment,
  /// that one grows.
  void add(InputId input, std::uint64_t position, std::size_t size);

  /// Makes the chunk of one segment that lies elsewhere, with no copy.
  void borrow(const Segment& segment);
  /// Adds a frame that lies elsewhere.
  void borrow(const Frame& frame) { frames_.push_back(frame); }
  /// False where the data must be in this buffer, which is pinned.
  [[nodiscard]] bool may_borrow() const { return may_borrow_; }

  void clear();

 private:
  Buffer buffer_;
  bool may_borrow_ = false;
  std::size_t size_ = 0;
  std::vector<Segment> segments_;
  std::vector<Frame> frames_;
};

}  // namespace headrace
