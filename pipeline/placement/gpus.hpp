#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/device/bounded_device.hpp"
#include "pipeline/engine/budget.hpp"
#include "pipeline/engine/gpu_lane.hpp"

namespace headrace {

/// Outlives the source and the states, which may hold their memory.
using Devices = std::deque<BoundedDevice>;

/// The GPUs that a run may use, which it starts one at a time. Not thread-safe.
class Gpus {
 public:
  struct Parts {
    const RunOptions& run;
    Registry& registry;
    const Budget& budget;
    StageTree& stages;
    Source& source;
    Devices& devices;
    bool is_tracing;
    /// Whether the run can do without them, and so leaves busy or full ones alone.
    bool are_optional;
  };

  struct Started {
    GpuLane lane;
    /// How many pieces it can decode at once.
    std::size_t sessions = 0;
  };

  explicit Gpus(const Parts& parts) : parts_(parts) {}

  /// True until the first call of start_next() has shown otherwise.
  [[nodiscard]] bool has_more() const { return !ordinals_ || next_ < ordinals_->size(); }
  /// Throws, saying why, if that one cannot be used, and NoGpu if the machine has none. Returns
  /// null if it finds `is_needless` set.
  std::unique_ptr<Started> start_next(const std::atomic<bool>& is_needless);

 private:
  std::vector<std::size_t> list();
  std::unique_ptr<Started> start(std::size_t ordinal, const std::atomic<bool>& is_needless);

  Parts parts_;
  std::optional<std::vector<std::size_t>> ordinals_;
  std::size_t next_ = 0;
  bool has_one_ = false;
};

}  // namespace headrace
