#include "tests/support/fake_device.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>

#include "pipeline/system/engine_threads.hpp"
#include "pipeline/system/stopwatch.hpp"
#include "tests/support/snappy_steps.hpp"

namespace headrace::test {
namespace {

/// An allocation's addresses are forbidden pages, and its contents lie this far behind them.
constexpr std::size_t shadow_distance = std::size_t{1} << 30;

bool is_broken(int operation) {
  const int failing = FakeGpu::instance().failing_operation;
  return failing >= 0 && operation >= failing;
}

void count_operation() {
  if (is_broken(FakeGpu::instance().operations++)) throw std::runtime_error("the fake GPU broke");
}

class FakeStream final : public DeviceStream {
 public:
  explicit FakeStream(std::size_t ordinal) : ordinal_(ordinal) {}

  CUstream_st* handle() override { return reinterpret_cast<CUstream_st*>(this); }

  void upload(Bytes pinned, Buffer on_device) override {
    queue([=] { std::ranges::copy(pinned, reach(on_device).begin()); });
    FakeGpu::instance().uploaded_bytes += pinned.size();
    ++FakeGpu::instance().uploads;
    FakeGpu::instance().used |= 1U << ordinal_;
  }

  void download(Bytes on_device, Buffer on_host) override {
    queue([=] { std::ranges::copy(reach(on_device), on_host.begin()); });
    FakeGpu::instance().downloaded_bytes += on_device.size();
  }

  void download(const Plane& on_device, const Canvas& pinned) override {
    for (std::size_t y = 0; y < on_device.size.height; ++y) {
      download(Bytes(on_device.at(0, y), on_device.row_bytes()),
               Buffer(pinned.at(0, y), pinned.row_bytes()));
    }
  }

  void copy(Bytes on_device, Buffer also_on_device) override {
    queue([=] { std::ranges::copy(reach(on_device), reach(also_on_device).begin()); });
  }

  void gather(std::span<const kernels::Move> on_device, Bytes from, Buffer to) override {
    queue([=] {
      const Buffer bytes =
          reach({reinterpret_cast<const std::uint8_t*>(on_device.data()), on_device.size_bytes()});
      const auto* move = reinterpret_cast<const kernels::Move*>(bytes.data());
      const kernels::Move* const last = move + on_device.size() - 1;
      for (std::size_t at = 0; at < to.size(); ++at) {
        while (move < last && move[1].to <= at) ++move;
        reach(to)[at] = reach(from)[move->from + at - move->to];
      }
    });
  }

  void decompress_snappy(Bytes tags, Buffer output, Buffer scratch) override {
    queue([=] { take_on_the_cpu({reach(tags), reach(output), reach(scratch)}); });
    ++FakeGpu::instance().snappy_streams;
  }

  void zero(Buffer on_device) override {
    queue([=] { std::ranges::fill(reach(on_device), 0); });
  }

  void mark() override {
    const auto reached = std::make_shared<std::promise<void>>();
    mark_ = reached->get_future();
    queue([reached] { reached->set_value(); });
  }

  void wait() override {
    mark_.wait();
    count_operation();
  }

  void stamp() override {
    thread_.post([this] { stamps_.push_back(now()); });
  }
  std::vector<double> take_stamps() override { return std::exchange(stamps_, {}); }

  void queue(std::function<void()> work) {
    count_operation();
    thread_.post([this, work = std::move(work)] {
      const FakeGpu& gpu = FakeGpu::instance();
      while (gpu.uploads > 0 && gpu.uploads < gpu.uploads_before_any_work) {
        std::this_thread::yield();
      }
      if (random_() % 16 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
      work();
    });
  }

 private:
  std::minstd_rand random_{static_cast<unsigned>(FakeGpu::instance().operations++)};
  std::size_t ordinal_;
  std::vector<double> stamps_;
  std::future<void> mark_;
  EngineThreads thread_;
};

class FakeDevice final : public Device {
 public:
  explicit FakeDevice(std::size_t ordinal) : ordinal_(ordinal) {}

  [[nodiscard]] std::string name() const override { return "fake"; }
  [[nodiscard]] std::uint64_t free_memory() override { return FakeGpu::instance().free_bytes; }
  [[nodiscard]] bool is_busy() override { return FakeGpu::instance().is_busy; }
  void activate() override {}
  void wait_for_all() override { ++FakeGpu::instance().waits_for_all; }

  Block allocate(std::size_t size) override {
    count_operation();
    Block addresses = allocate_on_host(shadow_distance + size);
    mprotect(addresses.get(), shadow_distance, PROT_NONE);
    std::fill_n(addresses.get() + shadow_distance, size, 0xCD);
    return addresses;
  }

  Block allocate_pinned(std::size_t size) override {
    count_operation();
    FakeGpu::instance().pinned_bytes += size;
    return allocate_on_host(size);
  }

  std::unique_ptr<DeviceStream> make_stream() override {
    return std::make_unique<FakeStream>(ordinal_);
  }

 private:
  std::size_t ordinal_;
};

}  // namespace

FakeGpu& FakeGpu::instance() {
  static FakeGpu gpu;
  return gpu;
}

FakeGpu& FakeGpu::reset() { return *std::construct_at(&instance()); }

std::unique_ptr<Device> open_fake_device(std::size_t ordinal) {
  std::this_thread::sleep_for(std::chrono::milliseconds(FakeGpu::instance().milliseconds_to_open));
  if (((FakeGpu::instance().broken >> ordinal) & 1) != 0)
    throw std::runtime_error("the fake GPU broke");
  return std::make_unique<FakeDevice>(ordinal);
}

void launch(Gpu& gpu, std::function<void()> kernel) {
  reinterpret_cast<FakeStream*>(gpu.stream())->queue(std::move(kernel));
}

Buffer reach(Bytes on_device) {
  if (on_device.empty()) return {};
  return {const_cast<std::uint8_t*>(on_device.data()) + shadow_distance, on_device.size()};
}

}  // namespace headrace::test
