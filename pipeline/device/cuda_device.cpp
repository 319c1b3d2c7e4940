// The CUDA module: the only part of the engine that calls CUDA.
#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <stdexcept>

#include "pipeline/device/device.hpp"
#include "pipeline/io/pages.hpp"
#include "pipeline/module.hpp"

namespace headrace {
namespace {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(
      fmt::format("CUDA could not {}: {}", action, cudaGetErrorString(status)));
}

template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};

template <class T, auto Release>
using Owned = std::unique_ptr<T, Releaser<Release>>;

class CudaStream final : public DeviceStream {
 public:
  CudaStream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    stream_.reset(stream);
    // The waiter spins: waking from an interrupt takes longer than a small ring can bridge.
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    event_.reset(event);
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

  void zero(Buffer on_device) override {
    check(cudaMemsetAsync(on_device.data(), 0, on_device.size(), handle()), "clear GPU memory");
  }

  void mark() override { check(cudaEventRecord(event_.get(), handle()), "record an event"); }

  // A host callback would never be called after an error of the device; an event reports it.
  void wait() override { check(cudaEventSynchronize(event_.get()), "finish its work"); }

 private:
  Owned<CUstream_st, cudaStreamDestroy> stream_;
  Owned<CUevent_st, cudaEventDestroy> event_;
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
  [[nodiscard]] std::string name() const override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
    return properties.name;
  }

  // Every module has its own copy of the CUDA runtime, and each follows the thread's context.
  void activate() override { check(cudaSetDevice(ordinal), "start the GPU"); }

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

  std::unique_ptr<DeviceStream> make_stream() override { return std::make_unique<CudaStream>(); }

 private:
  /// The first that CUDA_VISIBLE_DEVICES allows.
  static constexpr int ordinal = 0;
};

std::string why_no_gpu(cudaError_t status) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "no NVIDIA driver is installed";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}", driver / 1000,
                       CUDART_VERSION / 1000);
  }
  return cudaGetErrorString(status);
}

std::unique_ptr<Device> open_device() {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw std::runtime_error(
        fmt::format("there is no GPU to use: {}; use --device cpu", why_no_gpu(status)));
  }
  auto device = std::make_unique<CudaDevice>();
  device->activate();
  return device;
}

void add_device(Module& module) { module.open_device = open_device; }

HEADRACE_REGISTER(cuda, add_device);

}  // namespace
}  // namespace headrace
