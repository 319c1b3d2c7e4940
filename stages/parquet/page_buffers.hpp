#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "headrace/io/memory_reservation.hpp"
#include "headrace/module/device.hpp"

namespace headrace::tabular {

/// A block of pinned memory, and its twin on a GPU.
struct PageBuffer {
  Device* device;
  std::size_t capacity;
  Block pinned;
  /// It has the scratch memory for decompressing a stream of `capacity` bytes behind that many.
  Block on_device;
  /// It is left to the borrower to make this, and stays with the buffer.
  std::unique_ptr<DeviceStream> queue = {};

  [[nodiscard]] Buffer scratch() const;
};

/// Lends buffers for pages. None is freed before the end, since freeing memory makes a GPU finish
/// all its work first. Thread-safe.
class PageBuffers {
 public:
  /// Takes the pinned memory from `spare`, and no more than `most_pinned` bytes of it.
  PageBuffers(std::atomic<std::uint64_t>& spare, std::uint64_t most_pinned)
      : reservation_(spare), most_pinned_(most_pinned) {}

  /// The device must outlive this object.
  void add_device(Device& device);
  /// Lends no more buffers on that device.
  void give_up(const Device& device);

  /// Returns a buffer of at least `bytes` on `device`, or on the next GPU in turn if that is null.
  /// It returns null if there is no GPU or no memory. The buffer must not outlive this object.
  std::shared_ptr<PageBuffer> lend(std::size_t bytes, const Device* device = nullptr);

 private:
  using Free = std::multimap<std::size_t, PageBuffer>;

  struct Gpu {
    Device* device;
    std::uint64_t free_memory;
    bool is_given_up = false;
    /// The buffers that are not lent, by their capacity.
    Free free = {};
  };

  Gpu* gpu_of(const Device* device);
  std::shared_ptr<PageBuffer> on_loan(Gpu& gpu, Free::node_type buffer);

  std::mutex mutex_;
  MemoryReservation reservation_;
  std::uint64_t most_pinned_;
  std::uint64_t pinned_ = 0;
  std::deque<Gpu> gpus_;
  std::size_t turns_ = 0;
};

}  // namespace headrace::tabular
