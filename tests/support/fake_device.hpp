// A GPU made of threads, with which the GPU lane's scheduling is tested where there is no GPU.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "headrace/module/device.hpp"

namespace headrace::test {

/// What the test sets before a run, and reads after it. Making a fake device resets nothing.
struct FakeGpu {
  /// From the operation with this number on, the device is broken. -1 for never.
  std::atomic<int> failing_operation = -1;
  /// No stream makes progress until this many uploads have been queued.
  std::atomic<int> uploads_before_any_work = 0;

  std::atomic<std::size_t> count = 1;
  std::atomic<std::uint64_t> free_bytes = std::uint64_t{16} << 30;
  std::atomic<bool> is_busy = false;
  std::atomic<int> milliseconds_to_open = 0;
  /// A bit for each GPU that cannot be opened.
  std::atomic<unsigned> broken = 0;

  /// A bit for each GPU that has been given a chunk.
  std::atomic<unsigned> used = 0;
  std::atomic<int> operations = 0;
  std::atomic<int> uploads = 0;
  std::atomic<int> snappy_streams = 0;
  std::atomic<int> waits_for_all = 0;
  std::atomic<std::size_t> uploaded_bytes = 0;
  std::atomic<std::size_t> downloaded_bytes = 0;
  std::atomic<std::size_t> pinned_bytes = 0;

  static FakeGpu& instance();
  static FakeGpu& reset();
};

/// Its streams run at uneven speeds, and the host crashes if it touches the device's memory.
std::unique_ptr<Device> open_fake_device(std::size_t ordinal);

/// Queues a kernel. Inside it, reach() makes device memory readable.
void launch(Gpu& gpu, std::function<void()> kernel);
Buffer reach(Bytes on_device);

}  // namespace headrace::test
