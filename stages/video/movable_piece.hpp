#pragma once

#include <functional>

#include "stages/video/video_piece.hpp"

namespace headrace::video {

/// Makes a reader of one piece, with a fast decoding ahead of the reference if it is given one.
using PieceMaker = std::function<std::unique_ptr<Piece>(const std::optional<Decoding>& fast)>;

struct Move {
  PieceMaker make;
  /// Unset if that GPU cannot decode the file.
  std::function<std::optional<Decoding>(Device&)> decoding_on;
  /// Unset if there is no memory for threads.
  std::function<std::optional<Decoding>(std::size_t threads)> decoding_by;
  /// See Needs.
  double gpu_rate;
  /// The piece's size in frames or, if it is a whole file, in bytes. The other is 0.
  std::uint64_t frames;
  std::uint64_t bytes;
};

/// A piece that a GPU can take over between any two reads. That decodes it from its start, and
/// discards what `on_cpu` has given.
std::unique_ptr<Piece> make_movable(std::unique_ptr<Piece> on_cpu, Move move);

}  // namespace headrace::video
