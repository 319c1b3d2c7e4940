#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/video/thumbnail.hpp"
#include "pipeline/archive.hpp"

namespace headrace::video {

struct Moment {
  std::uint64_t input = 0;
  std::uint64_t frame = 0;
  std::int64_t nanoseconds = 0;

  auto operator<=>(const Moment&) const = default;
};

/// Finds the frames that score above a threshold, in a stretch of frames that may span inputs. A
/// score looks `reach` frames each way, so it keeps only each input's first and last thumbnails,
/// and scores a seam when it is merged.
class CutFinder {
 public:
  /// The longest flash is one frame shorter.
  static constexpr std::size_t reach = 4;

  explicit CutFinder(double threshold) : threshold_(threshold) {}

  void add(const Moment& moment, const kernels::Thumbnail& thumbnail);
  void merge(CutFinder&& later);

  /// How many inputs it holds frames of.
  [[nodiscard]] std::size_t inputs() const { return clips_.size(); }

  /// Removes the first input, which must be whole. Returns its first frame, and then those above
  /// the threshold.
  std::vector<Moment> take_first_input();

  void save(StateWriter& out) const { out(clips_, found_); }
  void load(StateReader& in) { in(clips_, found_); }

 private:
  struct Glimpse {
    Moment moment;
    kernels::Thumbnail thumbnail{};
  };

  /// One frame short of what a score sees, so that no frame is scored twice.
  static constexpr std::size_t edge = (2 * reach) - 1;

  struct Clip {
    std::uint64_t frames = 0;
    std::array<Glimpse, edge> head{};
    std::array<Glimpse, edge> tail{};

    [[nodiscard]] std::size_t kept() const { return std::min<std::size_t>(frames, edge); }
  };

  void append(const Clip& next);
  void judge(std::span<const Glimpse> frames, std::size_t at);

  double threshold_;
  std::vector<Clip> clips_;
  std::vector<Moment> found_;
};

}  // namespace headrace::video
