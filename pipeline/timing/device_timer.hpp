// Times uploads and kernels by the GPU's own clock.
#pragma once

#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "pipeline/device/device.hpp"
#include "pipeline/timing/stopwatch.hpp"

namespace headrace {

/// Those of one job in one phase.
class Stamps {
 public:
  /// `queue` puts work on the stream. An upload says how many bytes it has.
  template <class Queue>
  void around(Part part, std::size_t bytes, const Queue& queue) {
    if (weight_ == 0) return queue();
    stream_->stamp();
    const std::optional<Step> outer = std::exchange(open_, Step{part, bytes});
    queue();
    stream_->stamp();
    steps_.push_back({part, bytes});
    open_ = outer;
  }

  /// Leaves what `action` does out of the step that is being timed. It may have steps of its own.
  template <class Action>
  void apart(const Action& action) {
    if (!open_) return action();
    stream_->stamp();
    steps_.push_back(*open_);
    action();
    stream_->stamp();
  }

 private:
  friend class DeviceTimer;

  struct Step {
    Part part;
    std::size_t bytes;
  };

  DeviceStream* stream_ = nullptr;
  /// 0 if this round is not timed.
  std::uint8_t weight_ = 0;
  std::optional<Step> open_;
  std::vector<Step> steps_;
};

/// One for each GPU. Thread-safe.
class DeviceTimer {
 public:
  explicit DeviceTimer(bool times_all) : times_all_(times_all) {}

  void start(Stamps& stamps, DeviceStream& stream);
  /// Once the stream has been waited for.
  void finish(Stamps& stamps, std::uint16_t stream, Times& times);

 private:
  bool times_all_;
  std::atomic<std::uint64_t> rounds_ = 0;
  /// The least that an upload has taken for each byte. The rest of an upload's time is a wait for
  /// the copy engine.
  std::atomic<double> seconds_per_byte_ = 1;
};

}  // namespace headrace
