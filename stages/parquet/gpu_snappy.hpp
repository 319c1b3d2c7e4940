// Lets the run's GPUs decompress Snappy pages, which otherwise takes most of the time of reading
// Parquet. This header needs no Arrow.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "headrace/io/memory_reservation.hpp"
#include "headrace/module/device.hpp"
#include "headrace/source.hpp"
#include "stages/parquet/time_saved.hpp"

namespace headrace::tabular {

/// A page as it lies in the file.
struct PackedPage {
  /// The bytes at the page's start that are not compressed.
  Bytes prefix;
  /// A Snappy stream with a valid length in front.
  Bytes stream;
  /// That length.
  std::size_t stream_output = 0;

  [[nodiscard]] std::size_t plain_size() const { return prefix.size() + stream_output; }
};

/// Sends pages to a GPU and back. The CPU's decoder stays the reference: it gets every page that a
/// GPU refuses, so it alone says what is damaged. Thread-safe.
class GpuSnappy {
  struct Buffers;

 public:
  /// One page's way to a GPU and back. It must not outlive the GpuSnappy.
  class Trip {
   public:
    Trip(GpuSnappy& owner, Buffers& buffers, const PackedPage& page, double stake);
    Trip(const Trip&) = delete;
    Trip& operator=(const Trip&) = delete;
    ~Trip();

    [[nodiscard]] bool has_failed() const { return has_failed_; }
    /// Waits for the GPU. Returns false if the CPU must decompress packed() after all.
    bool finish();
    /// A copy of the page, which lasts as long as the trip does.
    [[nodiscard]] const PackedPage& packed() const { return packed_; }
    /// The whole page, once finish() has returned true.
    [[nodiscard]] Bytes plain() const;

   private:
    void queue_the_work(const PackedPage& page);
    /// Counts the time of `step` against the GPU, and gives the GPU up if the step throws.
    void attempt(const std::function<void()>& step);

    GpuSnappy* owner_;
    Buffers* buffers_;
    PackedPage packed_;
    double stake_;
    /// The first trip of each set of buffers also pins memory, and may load the kernels.
    bool is_first_;
    double seconds_ = 0;
    bool has_failed_ = false;
    bool is_finished_ = false;
  };

  /// The pinned memory is taken from `spare`, which starts at SourceSetup::spare_for_pieces.
  GpuSnappy(const SourceSetup& setup, std::atomic<std::uint64_t>& spare);

  /// The device must outlive this object.
  void add_device(Device& device);

  /// Returns null if the CPU should decompress the page. It does not wait for the GPU.
  std::unique_ptr<Trip> send(const PackedPage& page);
  /// Is told how long the CPU took for a page.
  void note_cpu(const PackedPage& page, double seconds);

 private:
  struct Gpu {
    Device* device;
    std::uint64_t free_memory;
  };

  /// What one trip needs. The first trip allocates it.
  struct Buffers {
    Device* device;
    std::size_t capacity;
    Block pinned = {};
    Block on_device = {};
    std::unique_ptr<DeviceStream> queue = {};
  };

  /// Returns null if no buffers of that size are free, and there is no memory for more.
  Buffers* lend(std::size_t bytes);

  bool only_on_gpus_;
  std::uint64_t most_pinned_;
  std::mutex mutex_;
  MemoryReservation reservation_;
  std::uint64_t pinned_ = 0;
  std::vector<Gpu> gpus_;
  std::deque<Buffers> buffers_;
  /// The last of these is lent first, since it may still be in the cache.
  std::vector<Buffers*> free_;
  TimeSaved saved_;
};

}  // namespace headrace::tabular
