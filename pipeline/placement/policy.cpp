#include "pipeline/placement/policy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace headrace {
namespace {

// A GPU cannot be measured before it is started, so these stand in until then. They are from a host
// with an H100. A slower GPU is found out in its trial.
constexpr double bus_rate = 40e9;
/// Of one core, into pinned memory.
constexpr double pinning_rate = 3.5e9;
constexpr GpuCost cost_of_cuda{.start = 0.24, .end = 0.12};
constexpr GpuCost cost_of_libraries{.start = 0.2, .end = 0.04};
constexpr GpuCost cost_of_decoders{.start = 0.4, .end = 0.45};

/// A smaller gain is within what these estimates get wrong.
constexpr double least_gain = 1.05;
constexpr double least_speed_up = 1.2;

/// The first chunks meet cold caches and empty tables, and are left out. A decoder's are not, since
/// they come late enough as it is.
constexpr double warm_up_seconds = 0.008;
/// A GPU that is started late has lost that time, so the first stretches are short.
constexpr double shortest_stretch = 0.015;
constexpr double usual_stretch = 0.1;
/// A trial lasts as long again as the start, in which kernels load and decoders are made, and this
/// much more.
constexpr double least_trial_seconds = 0.1;

/// Cores that feed the GPUs must never be short, or those go idle.
constexpr double feeding_margin = 1.5;

/// A crew's threads wait for one another's frames for over half of the time.
constexpr std::size_t cores_per_crew = threads_per_crew / 2;
/// Further ones take as much from NVDEC as they add, since its sessions get their cores later.
constexpr std::size_t most_crews = 2;

}  // namespace

Effort Effort::operator-(const Effort& earlier) const {
  return {seconds - earlier.seconds,     consumed - earlier.consumed, cpu_bytes - earlier.cpu_bytes,
          gpu_bytes - earlier.gpu_bytes, movable - earlier.movable,   fixed - earlier.fixed,
          feeding - earlier.feeding,     driving - earlier.driving,   starved - earlier.starved};
}

double expected_speed_up(const Effort& stretch, std::size_t threads, const GpuDecoding& decoding,
                         double sent_per_byte) {
  const double sent = sent_per_byte * stretch.cpu_bytes;
  const double by_decoding = (decoding.rate / stretch.rate()) + (decoding.leaves_pieces ? 1 : 0);
  // The stretch would still take as long as the slowest of what a GPU does not shorten.
  const double on_cores = stretch.fixed + (sent / pinning_rate);
  const double unmoved_share = stretch.fixed / std::max(1e-9, stretch.fixed + stretch.movable);
  const double seconds = std::max({on_cores / static_cast<double>(threads), sent / bus_rate,
                                   stretch.seconds * unmoved_share, stretch.starved});
  return std::max(by_decoding, stretch.seconds / seconds);
}

bool repays(double seconds_left, double speed_up, const GpuCost& cost) {
  const double with_gpu =
      cost.start + (std::max(0.0, seconds_left - cost.start) / speed_up) + cost.end;
  return speed_up > least_speed_up && with_gpu * least_gain < seconds_left;
}

std::size_t cores_to_compute(const Effort& stretch, std::size_t threads, double core_rate) {
  // One more is for the engine thread that waits for the GPU.
  const double feeders =
      std::ceil(((feeding_margin * stretch.feeding) + stretch.driving) / stretch.seconds) + 1;
  const double spare = std::max(0.0, static_cast<double>(threads) - feeders);
  // They take memory bandwidth from the feeders, so they must add more than a trifle.
  return spare * core_rate > (least_gain - 1) * stretch.gpu_bytes / stretch.seconds
             ? static_cast<std::size_t>(spare)
             : 0;
}

double gain_by_moving(double share_read, double cpu_rate, double gpu_rate) {
  return (1 - share_read) * gpu_rate / std::max(1.0, cpu_rate);
}

void Placement::review(const Effort& so_far, const GpuDecoding& decoding) {
  if (so_far.seconds < next_review_) return;
  const Effort stretch = so_far - last_;
  if (stretch.cpu_bytes + stretch.gpu_bytes == 0) return;
  last_ = so_far;
  if (!first_) {
    first_ = so_far;
    next_review_ = so_far.seconds + warm_up_seconds;
    return;
  }
  next_review_ = so_far.seconds + std::clamp((so_far.seconds - first_->seconds) / 2,
                                             shortest_stretch, usual_stretch);
  if (!std::exchange(is_warm_, true) && decoding.rate == 0) return;
  if (status_ == Status::on_cpu) consider_a_gpu(so_far, stretch, decoding);
  if (status_ == Status::on_trial || status_ == Status::with_gpu) share_out(so_far, stretch);
}

// A pipe is taken to go on for as long again. Whenever it ends, that loses at most one start.
double Placement::seconds_left(const Effort& so_far, const Effort& stretch) const {
  const Effort all = so_far - first_.value_or(Effort());
  if (!terms_.total_bytes) return all.seconds;
  const double rate = std::max(stretch.consumed / stretch.seconds, all.consumed / all.seconds);
  return rate > 0 ? (*terms_.total_bytes - so_far.consumed) / rate : all.seconds;
}

GpuCost Placement::gpu_cost() const {
  const GpuCost libraries = terms_.loads_libraries ? cost_of_libraries : GpuCost{};
  const GpuCost decoders = gpu_decodes_ ? cost_of_decoders : GpuCost{};
  return {cost_of_cuda.start + libraries.start + decoders.start,
          cost_of_cuda.end + libraries.end + decoders.end};
}

void Placement::consider_a_gpu(const Effort& so_far, const Effort& stretch,
                               const GpuDecoding& decoding) {
  gpu_decodes_ = decoding.rate > 0;
  const double speed_up = expected_speed_up(
      stretch, terms_.threads, {decoding.rate, decoding.leaves_pieces && !terms_.wants_one_lane},
      terms_.sent_per_byte);
  if (!repays(seconds_left(so_far, stretch), speed_up, gpu_cost())) return;
  status_ = Status::starting;
  cpu_rate_ = stretch.rate();
  // Busy cores slow CUDA's start, by up to three times. The faster the GPU, the less they do
  // meanwhile is worth.
  shares_.cpu_jobs =
      static_cast<std::size_t>(std::ceil(1.5 * static_cast<double>(terms_.threads) / speed_up));
  if (gpu_decodes_) shares_.cpu_jobs = std::max(shares_.cpu_jobs, terms_.threads / 2);
}

void Placement::gpu_joined() {
  wants_another_ = false;
  if (status_ != Status::starting) return;
  status_ = Status::on_trial;
  // A GPU that is fed may need all the cores, until it has been measured.
  if (!gpu_decodes_ || terms_.wants_one_lane) shares_.cpu_jobs = 0;
}

void Placement::gpu_failed() {
  if (status_ != Status::starting) return;
  status_ = Status::no_gpu;
  shares_ = {};
}

void Placement::share_out(const Effort& so_far, const Effort& stretch) {
  if (stretch.gpu_bytes == 0) return;
  const std::size_t spare =
      cores_to_compute(stretch, terms_.threads, cpu_rate_ / static_cast<double>(terms_.threads));
  if (terms_.wants_one_lane) {
    if (gpu_decodes_ && status_ == Status::with_gpu)
      shares_.crews = std::min(most_crews, spare / cores_per_crew);
  } else {
    // Decoders are made more slowly beside busy cores too.
    shares_.cpu_jobs =
        gpu_decodes_ && status_ == Status::on_trial ? std::min(spare, shares_.cpu_jobs) : spare;
    // Another helps only if this one is what holds the run back, and not the cores or the source.
    const bool is_gpu_bound =
        2 * stretch.feeding < stretch.seconds * static_cast<double>(terms_.threads) &&
        (gpu_decodes_ || 2 * stretch.starved < stretch.seconds);
    wants_another_ = is_gpu_bound && repays(seconds_left(so_far, stretch), 1.5, gpu_cost());
  }
  if (status_ != Status::on_trial) return;
  best_rate_ = std::max(best_rate_, stretch.rate());
  seconds_on_trial_ += std::min(stretch.seconds, 2 * usual_stretch);
  if (seconds_on_trial_ < least_trial_seconds + gpu_cost().start) return;
  status_ = best_rate_ < cpu_rate_ ? Status::gpu_was_slower : Status::with_gpu;
  if (status_ == Status::with_gpu) return;
  shares_ = {.uses_gpus = false};
  wants_another_ = false;
}

}  // namespace headrace
