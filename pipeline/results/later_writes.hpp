#pragma once

#include <array>
#include <exception>
#include <stdexcept>
#include <string_view>

#include "pipeline/system/engine_threads.hpp"

namespace headrace {

/// Whichever stage calls next is told of a failed write, so the error must not be blamed on that
/// stage.
class LaterWriteFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Writes files on a few engine threads, so that the serial step that commits the states need not
/// wait for the file system. Thread-safe.
class LaterWrites {
 public:
  LaterWrites() = default;
  LaterWrites(const LaterWrites&) = delete;
  LaterWrites& operator=(const LaterWrites&) = delete;
  ~LaterWrites() { wait_for_room(0); }

  /// Queues `write`, which holds `bytes` of memory, behind the earlier writes to the same file. It
  /// first waits until the queued writes hold no more than `most_bytes`.
  void post(std::string_view file, std::uint64_t bytes, std::uint64_t most_bytes,
            std::function<void()> write);
  /// Waits for all the writes. Once a write has failed, both functions throw its error for good, so
  /// that nothing can be saved or published that counts on it.
  void wait();

 private:
  /// Returns the first failure, if there has been one.
  std::exception_ptr wait_for_room(std::uint64_t most_bytes);
  void run(const std::function<void()>& write, std::uint64_t bytes);

  std::mutex mutex_;
  std::condition_variable written_;
  std::uint64_t queued_bytes_ = 0;
  std::exception_ptr failure_;
  /// One thread fills the page cache at about 2 GB/s, and few disks take more than four do.
  std::array<EngineThreads, 4> threads_;
};

}  // namespace headrace
