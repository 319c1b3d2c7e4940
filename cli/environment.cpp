#include "cli/environment.hpp"

#include <cstdlib>

namespace headrace::cli {

void prepare_environment() {
  // Otherwise OpenBLAS starts a thread for each core as it loads, which OpenCV has it do too.
  setenv("OPENBLAS_NUM_THREADS", "1", /*replace=*/1);
#ifdef __x86_64__
  // Version 0.3.21 takes a CPU that is newer than itself for one of 2004, with no AVX.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell",
           /*replace=*/0);
  }
#endif
}

void prepare_environment_for(const Config& config) {
  // CUDA starts and ends sooner with one hardware queue than with its usual eight. Text gains
  // nothing from more, but a long step on frames or rows would hold up the other streams.
  if (config.kind == Kind::bytes || config.kind == Kind::documents)
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", /*replace=*/0);
}

}  // namespace headrace::cli
