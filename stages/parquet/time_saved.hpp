#pragma once

#include <algorithm>
#include <cstddef>

namespace headrace::tabular {

/// Decides whether a worker should send a page to a GPU, or do the work itself. It
/// keeps a balance of the seconds that the GPU has saved. A GPU that is slow, or busy with long
/// kernels, soon uses the balance up, and then gets only a few pages to show whether that changes.
class TimeSaved {
 public:
  void add_cpu_page(std::size_t bytes, double seconds) {
    constexpr double weight = 0.1;
    const double each = seconds / static_cast<double>(bytes);
    cpu_seconds_per_byte_ +=
        (cpu_seconds_per_byte_ > 0 ? weight : 1) * (each - cpu_seconds_per_byte_);
    add(share_for_trials * seconds);
  }

  [[nodiscard]] bool allows_the_gpu() const { return balance_ > 0; }

  /// Takes from the balance the time that the CPU would need for a page that goes to the GPU. These
  /// stakes keep many workers from trying a slow GPU at once.
  double take_stake(std::size_t bytes) {
    const double stake = cpu_seconds_per_byte_ * static_cast<double>(bytes);
    balance_ -= stake;
    return stake;
  }

  /// The worker has spent `seconds` on a page, and has been spared the CPU's work if `is_done`.
  void settle(double stake, double seconds, bool is_done) {
    add(stake + (is_done ? stake : 0) - std::min(seconds, most_loss * stake));
  }

 private:
  /// The share of the CPU's time that may be lost in trying the GPU.
  static constexpr double share_for_trials = 1.0 / 32;
  /// A wait counts as at most this many times the CPU's time, so that one stall is soon forgiven.
  static constexpr double most_loss = 4;
  /// A larger balance rides out more stalls, and notices a lasting change later.
  static constexpr double most_balance = 0.5;

  void add(double seconds) { balance_ = std::min(balance_ + seconds, most_balance); }

  double cpu_seconds_per_byte_ = 0;
  double balance_ = 0;
};

}  // namespace headrace::tabular
