#pragma once

#include <atomic>

namespace headrace::cli {

/// While it lives, SIGINT, SIGTERM and SIGHUP set a flag, so that the run can clean up. A further
/// SIGINT or SIGTERM ends the process at once.
class StopOnSignal {
 public:
  StopOnSignal();
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal();

  static const std::atomic<bool>& flag();
};

/// The exit code for the signal that set the flag. After a Ctrl-C it does not return, but dies of
/// that signal: only then does a shell leave the loop or script that it is in.
int end_by_signal();

}  // namespace headrace::cli
