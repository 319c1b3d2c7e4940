#include "pipeline/system/gpu_queues.hpp"

#include <array>
#include <atomic>
#include <cstdlib>

#include "headrace/module/device.hpp"

namespace headrace {
namespace {

/// putenv() makes this very text part of the environment. Its digit can therefore be changed while
/// other threads run, which a call of setenv() could not safely do.
std::array gpu_queue_setting =
    std::to_array("CUDA_DEVICE_MAX_CONNECTIONS=1");  // NOLINT(*-non-const-global-variables)

char& gpu_queue_count() { return gpu_queue_setting[gpu_queue_setting.size() - 2]; }

}  // namespace

void prefer_one_gpu_queue() {
  if (std::getenv("CUDA_DEVICE_MAX_CONNECTIONS") == nullptr) putenv(gpu_queue_setting.data());
}

void ask_for_gpu_queues() { std::atomic_ref<char>(gpu_queue_count()).store('8'); }

}  // namespace headrace
