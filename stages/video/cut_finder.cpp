#include "stages/video/cut_finder.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace headrace::video {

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

bool CutFinder::continues(const Moment& moment) const {
  return !clips_.empty() && clips_.back().head.at(0).moment.is_in_sequence_with(moment);
}

bool CutFinder::may_start_a_shot(const Moment& moment, const kernels::Thumbnail& thumbnail) const {
  return !continues(moment) ||
         kernels::unlikeness(clips_.back().tail.back().thumbnail, thumbnail) >= threshold_;
}

void CutFinder::add(const Moment& moment, const kernels::Thumbnail& thumbnail) {
  const Glimpse glimpse{.moment = moment, .thumbnail = thumbnail};
  append({.frames = 1, .head = {glimpse}, .tail = {glimpse}});
}

void CutFinder::merge(CutFinder&& later) {
  for (Clip& clip : later.clips_) append(std::move(clip));
  found_.insert(found_.end(), later.found_.begin(), later.found_.end());
}

void CutFinder::append(Clip next) {
  if (!continues(next.head.at(0).moment)) return clips_.push_back(std::move(next));
  Clip& clip = clips_.back();
  std::vector<Glimpse>& seam = clip.tail;
  seam.insert(seam.end(), next.head.begin(), next.head.end());
  for (std::size_t at = reach; at + reach <= seam.size(); ++at) judge(seam, at);

  if (clip.frames < edge)
    clip.head.assign(seam.begin(), seam.begin() + std::min(edge, seam.size()));
  if (next.frames > edge) seam = std::move(next.tail);
  seam.erase(seam.begin(), seam.end() - std::min(edge, seam.size()));
  clip.frames += next.frames;
}

// Near the two ends of a sequence, a frame is judged by what there is.
CutFinder::Settled CutFinder::take_settled(bool is_end_of_run) {
  Settled settled;
  const bool is_whole = is_end_of_run || clips_.size() > 1;
  if (clips_.empty() || (!is_whole && clips_.front().frames < edge)) return settled;
  const Clip& clip = clips_.front();
  const std::size_t kept = clip.head.size();
  if (!std::exchange(gave_first_, !is_whole)) {
    settled.first = clip.head[0].moment;
    for (std::size_t at = 1; at < std::min(reach, kept); ++at) judge(clip.head, at);
  }
  for (std::size_t at = 1; is_whole && at < kept; ++at) {
    const bool is_past_the_head = clip.frames - kept + at >= reach;
    if (is_past_the_head && at + reach > kept) judge(clip.tail, at);
  }
  std::erase_if(found_, [&](const Moment& moment) {
    if (!moment.is_in_sequence_with(clip.head[0].moment)) return false;
    settled.above_threshold.push_back(moment);
    return true;
  });
  std::ranges::sort(settled.above_threshold, {}, &Moment::frame);
  if (is_whole) {
    settled.last = clip.tail.back().moment;
    clips_.erase(clips_.begin());
  }
  return settled;
}

std::uint64_t CutFinder::memory() const {
  return found_.empty() ? 0 : found_.size() * 3 * found_.back().preview_size.pixels();
}

}  // namespace headrace::video
