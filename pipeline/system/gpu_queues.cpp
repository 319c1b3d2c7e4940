#include "pipeline/system/gpu_queues.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <span>

#include "headrace/module/device.hpp"

namespace headrace {
namespace {

/// putenv() makes this very text part of the environment. Its digit can therefore be changed while
/// other threads run, which a call of setenv() could not safely do.
std::span<char> gpu_queue_setting() {
  static std::array text = std::to_array("CUDA_DEVICE_MAX_CONNECTIONS=1");
  return std::span(text).first(text.size() - 1);
}

}  // namespace

void prefer_one_gpu_queue() {
  if (std::getenv("CUDA_DEVICE_MAX_CONNECTIONS") == nullptr) putenv(gpu_queue_setting().data());
}

void ask_for_gpu_queues() { std::atomic_ref<char>(gpu_queue_setting().back()).store('8'); }

}  // namespace headrace
