#pragma once

#include <atomic>

namespace headrace::cli {

/// While it lives, SIGINT and SIGTERM set a flag, so that the run can clean up. A second one ends
/// the process at once.
class StopOnSignal {
 public:
  StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();

  static const std::atomic<bool>& flag();
};

/// The signal that set the flag, or 0.
int caught_signal();

}  // namespace headrace::cli
