// Lets the run's GPUs decompress Snappy pages, which otherwise takes most of the time of reading
// Parquet. This header needs no Arrow.
#pragma once

#include "headrace/source.hpp"
#include "stages/parquet/page_buffers.hpp"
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
/// GPU refuses, so it alone says what is damaged. Thread-safe. Nothing that it returns may outlive
/// it.
class GpuSnappy {
 public:
  /// One page's way to a GPU and back.
  class Trip {
   public:
    Trip(GpuSnappy& owner, const PackedPage& page, std::shared_ptr<PageBuffer> input,
         std::shared_ptr<PageBuffer> output);
    Trip(const Trip&) = delete;
    Trip& operator=(const Trip&) = delete;
    ~Trip();

    /// Waits for the GPU. Returns the whole page, which lasts as long as the trip does, or nothing
    /// if the CPU must decompress the page after all.
    std::optional<Bytes> finish();

   private:
    void queue_the_work(const PackedPage& page);
    /// Returns whether the GPU has done the work, and tells the owner what that saved if the page
    /// `is_used`.
    bool end(bool is_used);
    /// Counts the time of `step` against the GPU, and gives the GPU up if the step throws.
    void attempt(const std::function<void()>& step);

    GpuSnappy* owner_;
    /// It is null once the trip has ended.
    std::shared_ptr<PageBuffer> input_;
    std::shared_ptr<PageBuffer> output_;
    std::size_t plain_size_;
    double stake_ = 0;
    /// The first trip into a buffer also makes its stream, and may load the kernels.
    bool is_first_;
    double seconds_ = 0;
    bool has_failed_ = false;
  };

  /// The pinned memory is taken from `spare`, which starts at SourceSetup::spare_for_pieces.
  GpuSnappy(const SourceSetup& setup, std::atomic<std::uint64_t>& spare);

  /// The device must outlive this object.
  void add_device(Device& device) { buffers_.add_device(device); }

  /// Returns pinned memory to read a page of that stored size into, or null if the page should stay
  /// on the CPU.
  std::shared_ptr<PageBuffer> room_for(std::size_t stored_bytes);
  /// Sends a page that lies in such `room`, and does not wait for the GPU. It returns null if the
  /// CPU should decompress the page.
  std::unique_ptr<Trip> send(const PackedPage& page, std::shared_ptr<PageBuffer> room);
  /// Is told how long the CPU took for a page.
  void note_cpu(const PackedPage& page, double seconds);

 private:
  bool only_on_gpus_;
  PageBuffers buffers_;
  std::mutex mutex_;
  TimeSaved saved_;
};

}  // namespace headrace::tabular
