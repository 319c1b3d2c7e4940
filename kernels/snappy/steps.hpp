// Decompresses one Snappy stream with thousands of threads, in three kernels.
//
// 1. A tag's start is known only from the tag before it. But a reader that starts at a wrong place
//    soon falls in step with the true tags, so each thread *guesses* the tags of a small slice.
// 2. One block *links* the slices. It reads again those that were guessed wrongly, until each slice
//    starts where the one before it ends, and adds up where each one's output goes.
// 3. Compressors work on sections of 64 KiB, whose copies refer to no other section. So a block
//    *expands* each section of the output by itself.
//
// Any input is safe. If it is corrupt, or does not suit these steps, `is_refused` is set.
#pragma once

#include "kernels/snappy/tags.hpp"

namespace headrace::kernels::snappy {

/// A guess starts this far before its slice.
constexpr std::uint32_t run_up_bytes = 128;
/// The slices are linked in this many groups, each by one thread.
constexpr std::uint32_t groups = 512;
/// A stream that is not linked after so many rounds has mostly long literals, and is refused.
constexpr std::uint32_t most_rounds = 12;
constexpr std::uint32_t section_bytes = 64 << 10;
/// A section is expanded in tiles, whose distances fit in a block's shared memory.
constexpr std::uint32_t tile_bytes = 16 << 10;
/// A tile's copies are made in rows of this size, with a thread for each byte.
constexpr std::uint32_t row_bytes = 1024;

/// The tags that start in some range of the stream, if the first of them starts at `entry`.
struct TagRange {
  std::uint32_t entry;
  /// Where the first tag behind the range starts.
  std::uint32_t exit;
  /// The size of the tags' output.
  std::uint32_t size;
  /// Where that output goes. It is set when the ranges are linked.
  std::uint32_t place;
};
static_assert(sizeof(TagRange) == scratch_per_slice);

/// Some consecutive slices.
struct Group {
  TagRange known;
  /// Where the groups before this one lead.
  std::uint32_t start;
};

/// The functions are in the order of their use. All the memory is on the device.
class Steps {
 public:
  /// The arguments are those of cuda::decompress_snappy().
  Steps(Bytes tags, std::span<std::uint8_t> output, std::span<std::uint8_t> scratch)
      : tags_{tags.data(), static_cast<std::uint32_t>(tags.size())},
        plain_(output.data()),
        plain_size_(static_cast<std::uint32_t>(output.size() - 1)),
        slices_(reinterpret_cast<TagRange*>(scratch.data())) {}

  [[nodiscard]] constexpr std::uint32_t slices() const { return parts(tags_.size, slice_bytes); }
  [[nodiscard]] constexpr std::uint32_t sections() const {
    return parts(plain_size_, section_bytes);
  }
  [[nodiscard]] constexpr std::uint32_t plain_size() const { return plain_size_; }
  [[nodiscard]] constexpr std::uint8_t& is_refused() const { return plain_[plain_size_]; }

  constexpr void guess(std::uint32_t slice) const {
    const std::uint32_t begin = begin_of(slice);
    std::uint32_t at = begin - std::min(begin, std::uint32_t{run_up_bytes});
    while (at < begin) {
      // A tag that leaps far is more likely misread than true.
      const std::uint32_t next = tags_.at(at).next;
      at = next < begin + slice_bytes ? next : at + 1;
    }
    slices_[slice] = read(slice, at);
  }

  [[nodiscard]] constexpr Group guess_group(std::uint32_t group) const {
    const std::uint32_t first = first_of(group);
    return {follow(group, first < slices() ? slices_[first].entry : tags_.size, 0), 0};
  }

  /// Tells each group where it starts. Returns false if some must then be mended.
  constexpr bool link(Group* all) const {
    bool is_linked = true;
    std::uint32_t at = 0;
    std::uint32_t place = 0;
    for (std::uint32_t group = 0; group < groups; ++group) {
      Group& own = all[group];
      own.start = at;
      own.known.place = place;
      if (at >= begin_of(first_of(group + 1))) continue;
      if (own.known.entry == at) {
        at = own.known.exit;
        place += own.known.size;
      } else {
        is_linked = false;
        at = group + 1 < groups ? all[group + 1].known.entry : tags_.size;
      }
    }
    is_refused() = is_linked && at == tags_.size && place == plain_size_ ? 0 : 1;
    return is_linked;
  }

  constexpr void mend(std::uint32_t group, Group& own) const {
    if (own.start != own.known.entry && own.start < begin_of(first_of(group + 1)))
      own.known = follow(group, own.start, 0);
  }

  /// Gives each slice of a linked group its place in the output.
  constexpr void settle(std::uint32_t group, const Group& own) const {
    (void)follow(group, own.start, own.known.place);
  }

  /// Writes the literals of the tile that starts at `tile`, and notes for each of its bytes how far
  /// back the byte's source lies, or 0. Each of `threads` threads does its own part. Returns false
  /// if a copy reaches outside the section.
  constexpr bool mark(std::uint32_t tile, std::uint32_t thread, std::uint32_t threads,
                      std::uint16_t* distances) const {
    const std::uint32_t tile_end = std::min(tile + tile_bytes, plain_size_);
    bool is_sound = true;
    for (std::uint32_t slice = slice_at(tile) + thread;
         slice < slices() && slices_[slice].place < tile_end; slice += threads) {
      const TagRange own = slices_[slice];
      for (std::uint32_t at = own.entry, place = own.place; at < own.exit && place < tile_end;) {
        const Tag tag = tags_.at(at);
        const std::uint32_t first = std::max(place, tile);
        at = tag.next;
        place += tag.size;
        if (first >= place) continue;
        const bool is_near =
            tag.is_copy && tag.distance > 0 && tag.distance <= first % section_bytes;
        is_sound &= is_near || !tag.is_copy;
        for (std::uint32_t byte = first; byte < std::min(place, tile_end); ++byte) {
          distances[byte - tile] = static_cast<std::uint16_t>(is_near ? tag.distance : 0);
          if (!tag.is_copy) plain_[byte] = tags_.data[at - (place - byte)];
        }
      }
    }
    return is_sound;
  }

  /// Copies one byte of a marked tile, once all the rows before the byte's own are done. A source
  /// in the same row may be a copy itself, and is followed further back.
  constexpr void copy(std::uint32_t byte, const std::uint16_t* distances) const {
    const std::uint32_t row = byte / row_bytes * row_bytes;
    std::uint32_t from = byte;
    while (from >= row && distances[from % tile_bytes] > 0) from -= distances[from % tile_bytes];
    if (from != byte) plain_[byte] = plain_[from];
  }

 private:
  static constexpr std::uint32_t parts(std::uint32_t size, std::uint32_t each) {
    return (size + each - 1) / each;
  }
  [[nodiscard]] constexpr std::uint32_t begin_of(std::uint32_t slice) const {
    return std::min(slice * slice_bytes, tags_.size);
  }
  [[nodiscard]] constexpr std::uint32_t first_of(std::uint32_t group) const {
    return std::min(group * parts(slices(), groups), slices());
  }

  [[nodiscard]] constexpr TagRange read(std::uint32_t slice, std::uint32_t entry) const {
    TagRange own{entry, entry, 0, 0};
    while (own.exit < begin_of(slice + 1)) {
      const Tag tag = tags_.at(own.exit);
      own.exit = tag.next;
      own.size += tag.size;
    }
    return own;
  }

  /// Goes through a group from `entry`, and reads again each slice that was read from elsewhere.
  [[nodiscard]] constexpr TagRange follow(std::uint32_t group, std::uint32_t entry,
                                          std::uint32_t place) const {
    TagRange all{entry, entry, 0, place};
    for (std::uint32_t slice = first_of(group); slice < first_of(group + 1); ++slice) {
      TagRange own = slices_[slice];
      if (own.entry != all.exit) own = read(slice, all.exit);
      own.place = place + all.size;
      slices_[slice] = own;
      all.exit = own.exit;
      all.size += own.size;
    }
    return all;
  }

  /// The slice whose tags give that byte of the output.
  [[nodiscard]] constexpr std::uint32_t slice_at(std::uint32_t byte) const {
    std::uint32_t slice = 0;
    for (std::uint32_t end = slices(); end - slice > 1;) {
      const std::uint32_t middle = (slice + end) / 2;
      (slices_[middle].place <= byte ? slice : end) = middle;
    }
    return slice;
  }

  Tags tags_;
  std::uint8_t* plain_;
  std::uint32_t plain_size_;
  TagRange* slices_;
};

}  // namespace headrace::kernels::snappy
