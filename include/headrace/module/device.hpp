// What the engine needs of a GPU. The CUDA module implements it, so the engine links no CUDA. Every
// call throws on an error of the device.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "headrace/module/gpu.hpp"

namespace headrace {

/// The machine or the build has no GPU at all.
class NoGpu : public std::runtime_error {
 public:
  static constexpr const char* opening = "there is no GPU to use: ";

  explicit NoGpu(std::string cause)
      : std::runtime_error(opening + cause + "; use --device cpu"), cause_(std::move(cause)) {}
  [[nodiscard]] const std::string& cause() const { return cause_; }

 private:
  std::string cause_;
};

/// A queue of work. All but wait() return at once.
class DeviceStream {
 public:
  DeviceStream() = default;
  DeviceStream(const DeviceStream&) = delete;
  DeviceStream& operator=(const DeviceStream&) = delete;
  /// Waits for what is queued.
  virtual ~DeviceStream() = default;

  [[nodiscard]] virtual CUstream_st* handle() = 0;
  virtual void upload(Bytes pinned, Buffer on_device) = 0;
  /// May block if `on_host` is not pinned.
  virtual void download(Bytes on_device, Buffer on_host) = 0;
  virtual void download(const Plane& on_device, const Canvas& pinned) = 0;
  virtual void copy(Bytes on_device, Buffer also_on_device) = 0;
  /// Fills `to` with the ranges of `from` that `moves` name. All three arguments are on the device.
  virtual void gather(std::span<const kernels::Move> moves, Bytes from, Buffer to) = 0;
  /// Decompresses a Snappy stream without its leading length. `output` has one byte more than the
  /// plain data, which must not be empty. That byte is set to 0, unless the device refuses the
  /// stream because it is corrupt or unusual. All three arguments are on the device, and
  /// kernels/snappy/snappy.hpp gives their limits.
  virtual void decompress_snappy(Bytes tags, Buffer output, Buffer scratch) = 0;
  virtual void zero(Buffer on_device) = 0;
  /// Marks the end of the work queued so far.
  virtual void mark() = 0;
  /// Blocks until the last mark is reached.
  virtual void wait() = 0;
  /// Notes when the device has done the work that is queued so far.
  virtual void stamp() = 0;
  /// Returns the times that stamp() has noted, in seconds on the steady clock, and forgets them.
  /// Call it after wait().
  virtual std::vector<double> take_stamps() = 0;
};

/// A GPU. It must outlive its streams and its memory. Thread-safe.
class Device {
 public:
  /// Allocations start at a multiple of this, and are padded to one.
  static constexpr std::size_t alignment = 256;

  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::uint64_t free_memory() = 0;
  /// Whether work must queue behind that of another process.
  [[nodiscard]] virtual bool is_busy() = 0;
  /// Makes this the device on which the calling thread launches kernels.
  virtual void activate() = 0;
  /// Blocks until all the work that this process has queued on the GPU is done, on any stream.
  virtual void wait_for_all() = 0;
  virtual Block allocate(std::size_t size) = 0;
  virtual Block allocate_pinned(std::size_t size) = 0;
  virtual std::unique_ptr<DeviceStream> make_stream() = 0;
};

/// A source calls this in its constructor if it will have long work on streams of its own. A run of
/// light stages may otherwise start CUDA with one hardware queue, in which streams wait for each
/// other.
void ask_for_gpu_queues();

constexpr std::size_t device_aligned(std::size_t size) {
  return (size + Device::alignment - 1) / Device::alignment * Device::alignment;
}

}  // namespace headrace
