#include "stages/video/cut_finder.hpp"

#include <algorithm>
#include <limits>

namespace headrace::video {
namespace {

template <class Array>
auto joined(const Array& left, std::size_t left_count, const Array& right,
            std::size_t right_count) {
  std::vector both(left.begin(), left.begin() + left_count);
  both.insert(both.end(), right.begin(), right.begin() + right_count);
  return both;
}

}  // namespace

// After a flash the picture comes back, so the least unlikeness across the frame is low. In fast
// motion every step is large, so the median of the steps around it is taken off.
void CutFinder::judge(std::span<const Glimpse> frames, std::size_t at) {
  const auto unlikeness = [frames](std::size_t a, std::size_t b) {
    return kernels::unlikeness(frames[a].thumbnail, frames[b].thumbnail);
  };
  if (unlikeness(at - 1, at) < threshold_) return;  // The score is never more than this.

  const std::size_t begin = at - std::min(at, reach);
  const std::size_t end = std::min(frames.size(), at + reach);
  double across = std::numeric_limits<double>::infinity();
  for (std::size_t before = begin; before < at; ++before) {
    for (std::size_t after = at; after < end; ++after) {
      across = std::min(across, unlikeness(before, after));
    }
  }
  std::vector<double> steps;
  for (std::size_t i = begin + 1; i < end; ++i) {
    if (i != at) steps.push_back(unlikeness(i - 1, i));
  }
  std::ranges::sort(steps);
  const double motion = steps.empty() ? 0 : steps[(steps.size() - 1) / 2];
  if (across - motion >= threshold_) found_.push_back(frames[at].moment);
}

void CutFinder::add(const Moment& moment, const kernels::Thumbnail& thumbnail) {
  const Glimpse glimpse{.moment = moment, .thumbnail = thumbnail};
  append({.frames = 1, .head = {glimpse}, .tail = {glimpse}});
}

void CutFinder::merge(CutFinder&& later) {
  for (const Clip& clip : later.clips_) append(clip);
  found_.insert(found_.end(), later.found_.begin(), later.found_.end());
}

void CutFinder::append(const Clip& next) {
  if (clips_.empty() || clips_.back().head[0].moment.input != next.head[0].moment.input) {
    return clips_.push_back(next);
  }
  Clip& clip = clips_.back();
  const std::vector<Glimpse> seam = joined(clip.tail, clip.kept(), next.head, next.kept());
  for (std::size_t at = reach; at + reach <= seam.size(); ++at) judge(seam, at);

  const std::vector<Glimpse> start = joined(clip.head, clip.kept(), next.head, next.kept());
  const std::vector<Glimpse> end = joined(clip.tail, clip.kept(), next.tail, next.kept());
  clip.frames += next.frames;
  std::ranges::copy(std::span(start).first(clip.kept()), clip.head.begin());
  std::ranges::copy(std::span(end).last(clip.kept()), clip.tail.begin());
}

std::vector<Moment> CutFinder::take_first_input() {
  const Clip& clip = clips_.front();
  // Near its two ends, a frame is judged by what there is.
  const std::size_t kept = clip.kept();
  for (std::size_t at = 1; at < kept; ++at) {
    if (at < reach) judge(std::span(clip.head).first(kept), at);
    const bool is_past_the_head = clip.frames - kept + at >= reach;
    if (is_past_the_head && at + reach > kept) judge(std::span(clip.tail).first(kept), at);
  }
  std::vector<Moment> moments{clip.head[0].moment};
  std::erase_if(found_, [&moments](const Moment& moment) {
    if (moment.input != moments[0].input) return false;
    moments.push_back(moment);
    return true;
  });
  std::ranges::sort(moments);
  clips_.erase(clips_.begin());
  return moments;
}

}  // namespace headrace::video
