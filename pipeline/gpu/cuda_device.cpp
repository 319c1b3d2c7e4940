// The CUDA module: the only part of the engine that calls CUDA.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "headrace/io/pages.hpp"
#include "headrace/module/device.hpp"
#include "headrace/module/module.hpp"
#include "kernels/gather.hpp"
#include "kernels/probe.hpp"
#include "kernels/snappy/snappy.hpp"
#include "pipeline/system/stopwatch.hpp"

namespace headrace {
namespace {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  // A caller may do without what failed. The next launch must then not report this error again.
  cudaGetLastError();
  throw std::runtime_error(
      fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

template <class T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

using Event = Owned<CUevent_st, cudaEventDestroy>;

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create an event");
  return Event(event);
}

/// One moment, on the device's clock and on the host's.
struct Origin {
  Event event;
  double seconds = 0;
};

class CudaStream final : public DeviceStream {
 public:
  /// `origin` must outlive the stream.
  explicit CudaStream(const Origin& origin) : origin_(&origin) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);
    // The event spins instead of blocking, because waking from an interrupt takes so long that a
    // small ring of jobs would run dry.
    event_ = make_event(cudaEventDisableTiming);
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override { cudaStreamSynchronize(stream_.get()); }

  CUstream_st* handle() override { return stream_.get(); }

  void upload(Bytes pinned, Buffer on_device) override {
    check(cudaMemcpyAsync(on_device.data(), pinned.data(), pinned.size(), cudaMemcpyHostToDevice,
                          handle()),
          "copy to the GPU");
  }

  void download(Bytes on_device, Buffer on_host) override {
    check(cudaMemcpyAsync(on_host.data(), on_device.data(), on_device.size(),
                          cudaMemcpyDeviceToHost, handle()),
          "copy from the GPU");
  }

  void download(const Plane& on_device, const Canvas& pinned) override {
    check(cudaMemcpy2DAsync(pinned.data, pinned.stride, on_device.data, on_device.stride,
                            on_device.row_bytes(), on_device.size.height, cudaMemcpyDeviceToHost,
                            handle()),
          "copy from the GPU");
  }

  void copy(Bytes on_device, Buffer also_on_device) override {
    check(cudaMemcpyAsync(also_on_device.data(), on_device.data(), on_device.size(),
                          cudaMemcpyDeviceToDevice, handle()),
          "copy within the GPU");
  }

  void gather(std::span<const kernels::Move> moves, Bytes from, Buffer to) override {
    kernels::cuda::gather(handle(), moves, from, to);
  }

  void decompress_snappy(Bytes tags, Buffer output, Buffer scratch) override {
    kernels::cuda::decompress_snappy(handle(), tags, output, scratch);
  }

  void zero(Buffer on_device) override {
    check(cudaMemsetAsync(on_device.data(), 0, on_device.size(), handle()), "clear GPU memory");
  }

  void mark() override { check(cudaEventRecord(event_.get(), handle()), "record an event"); }

  // A host callback would never be called after an error of the device; an event reports it.
  void wait() override { check(cudaEventSynchronize(event_.get()), "finish its work"); }

  void stamp() override {
    if (stamped_ == stamps_.size()) stamps_.push_back(make_event(cudaEventDefault));
    check(cudaEventRecord(stamps_[stamped_++].get(), handle()), "record an event");
  }

  // CUDA gives elapsed times as floats. To keep precision, only the first stamp is measured from
  // the origin, and the others from the first stamp.
  std::vector<double> take_stamps() override {
    std::vector<double> seconds;
    for (std::size_t i = 0; i < stamped_; ++i) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, (i == 0 ? origin_->event : stamps_[0]).get(),
                                 stamps_[i].get()),
            "time its work");
      seconds.push_back((i == 0 ? origin_->seconds : seconds[0]) + (milliseconds / 1e3));
    }
    stamped_ = 0;
    return seconds;
  }

 private:
  const Origin* origin_;
  Owned<CUstream_st, cudaStreamDestroy> stream_;
  Event event_;
  std::vector<Event> stamps_;
  std::size_t stamped_ = 0;
};

/// Registering huge pages takes about half the time of cudaHostAlloc.
class PinnedPages {
 public:
  explicit PinnedPages(std::size_t size) : pages_(size, Pages::Size::huge) {
    check(cudaHostRegister(pages_.bytes().data(), size, cudaHostRegisterPortable),
          fmt::format("pin {} bytes of memory (a lower --memory takes less)", size));
    registered_.reset(pages_.bytes().data());
  }

  [[nodiscard]] Buffer bytes() const { return pages_.bytes(); }

 private:
  Pages pages_;
  Owned<void, cudaHostUnregister> registered_;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : ordinal_(ordinal) {
    activate();
    require_kernels();
    origin_.event = make_event(cudaEventDefault);
    check(cudaEventRecord(origin_.event.get()), "record an event");
    check(cudaEventSynchronize(origin_.event.get()), "finish its work");
    origin_.seconds = now();
  }

  [[nodiscard]] std::uint64_t free_memory() override {
    activate();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "describe its memory");
    return free;
  }

  // Processes that share a GPU take turns of a millisecond or two. On an idle GPU, each small
  // memset below takes only microseconds.
  [[nodiscard]] bool is_busy() override {
    constexpr std::size_t size = 4096;
    const Block memory = allocate(size);
    std::array<double, 7> seconds{};
    for (double& each : seconds) {
      const double begin = now();
      check(cudaMemsetAsync(memory.get(), 0, size), "clear GPU memory");
      check(cudaStreamSynchronize(nullptr), "finish its work");
      each = now() - begin;
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2] > 0.5e-3;
  }

  [[nodiscard]] std::string name() const override { return properties().name; }

  // Every module has its own copy of the CUDA runtime, and each follows the thread's context.
  void activate() override { check(cudaSetDevice(ordinal_), "start the GPU"); }

  void wait_for_all() override {
    activate();
    check(cudaDeviceSynchronize(), "finish its work");
  }

  Block allocate(std::size_t size) override {
    activate();
    void* memory = nullptr;
    check(cudaMalloc(&memory, device_aligned(size)),
          fmt::format("allocate {} bytes on the GPU", size));
    return {static_cast<std::uint8_t*>(memory), cudaFree};
  }

  Block allocate_pinned(std::size_t size) override {
    activate();
    const auto pages = std::make_shared<PinnedPages>(size);
    return {pages, pages->bytes().data()};
  }

  std::unique_ptr<DeviceStream> make_stream() override {
    activate();
    return std::make_unique<CudaStream>(origin_);
  }

 private:
  [[nodiscard]] cudaDeviceProp properties() const {
    cudaDeviceProp all{};
    check(cudaGetDeviceProperties(&all, ordinal_), "describe the GPU");
    return all;
  }

  /// Checks up front that the kernels run on this GPU, since a failed launch on a chunk would fail
  /// the run.
  void require_kernels() const {
    const std::string why = kernels::cuda::why_kernels_cannot_run();
    if (why.empty()) return;
    const cudaDeviceProp gpu = properties();
    throw std::runtime_error(fmt::format(
        "the {} (compute capability {}.{}) cannot run the kernels of this build, made with CUDA "
        "{}: {}; build Headrace on this machine with a CUDA Toolkit that supports the GPU, or use "
        "--device cpu",
        name(), gpu.major, gpu.minor, CUDART_VERSION / 1000, why));
  }

  /// The GPU's index among those that CUDA_VISIBLE_DEVICES allows.
  int ordinal_;
  Origin origin_;
};

std::size_t count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) throw NoGpu("no NVIDIA driver is installed");
  if (status == cudaErrorNoDevice) throw NoGpu(cudaGetErrorString(status));
  throw std::runtime_error(
      status == cudaErrorInsufficientDriver
          ? fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}; update it, "
                        "or use --device cpu",
                        driver / 1000, CUDART_VERSION / 1000)
          : fmt::format("CUDA could not start: {}; use --device cpu", cudaGetErrorString(status)));
}

std::unique_ptr<Device> open_device(std::size_t ordinal) {
  return std::make_unique<CudaDevice>(static_cast<int>(ordinal));
}

void add_device(Module& module) {
  module.count_devices = count_devices;
  module.open_device = open_device;
}

HEADRACE_REGISTER(cuda, add_device);

}  // namespace
}  // namespace headrace
