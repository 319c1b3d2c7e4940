// Uncompressed Y4M, whose frames are read where they lie in the mapped file.
#pragma once

#include <optional>

#include "stages/video/video_file.hpp"

namespace headrace::video {

/// Frame n starts at `first` + n * stride(), behind a marker.
struct RawLayout {
  static constexpr std::string_view marker = "FRAME\n";

  std::uint64_t first;
  std::uint64_t frame_bytes;
  std::uint64_t frames;

  [[nodiscard]] std::uint64_t stride() const { return frame_bytes + marker.size(); }
};

/// Empty unless the file is Y4M, can be mapped, and holds a whole number of plain frames with bare
/// markers. Any other is left to FFmpeg.
std::optional<RawLayout> find_raw_layout(const VideoFile& file);

FrameIndex index_of(const RawLayout& layout, const Demuxer& demuxer, Selection selection);

/// Throws InputError if the frames are too large.
std::unique_ptr<Piece> make_mapped_piece(std::shared_ptr<const VideoFile> file,
                                         const RawLayout& layout, FrameRun run);

}  // namespace headrace::video
