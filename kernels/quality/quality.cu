#include "kernels/launch.cuh"
#include "kernels/quality/judge.hpp"

namespace headrace::kernels::quality::cuda {
namespace {

using namespace kernels::cuda;

/// Few of these kernels run at once, so a chunk must end soon. Smaller blocks take longer over a
/// long page, and larger ones gain nothing.
constexpr unsigned block_threads = 256;
constexpr unsigned block_warps = block_threads / warp_lanes;

/// The team of the GPU, which is a block. See Alone.
struct Threads {
  static constexpr std::uint32_t slots_per_key = 2;

  static constexpr std::uint32_t size() { return block_threads; }
  static __device__ std::uint32_t rank() { return threadIdx.x; }
  static __device__ void sync() { __syncthreads(); }

  static __device__ __noinline__ std::uint32_t sum(std::uint32_t own) {
    return combined(own, [](std::uint32_t a, std::uint32_t b) { return a + b; });
  }
  static __device__ std::uint64_t most(std::uint64_t own) {
    return combined(own, [](std::uint64_t a, std::uint64_t b) { return a > b ? a : b; });
  }
  static __device__ __noinline__ std::uint32_t any_bits(std::uint32_t own) {
    return combined(own, [](std::uint32_t a, std::uint32_t b) { return a | b; });
  }

  static __device__ __noinline__ std::uint32_t next_value(std::uint32_t own, std::uint32_t none) {
    const unsigned having = __ballot_sync(whole_warp, own != none);
    const unsigned later = having & (0xFFFFFFFE << lane());
    std::uint32_t next = __shfl_sync(whole_warp, own, __ffs(later) - 1);
    if (later == 0) next = none;
    const std::uint32_t* const firsts =
        of_warps(__shfl_sync(whole_warp, own, max(0, __ffs(having) - 1)));
    for (unsigned warp = (threadIdx.x / warp_lanes) + 1; warp < block_warps && next == none; ++warp)
      next = firsts[warp];
    return next;
  }

  static __device__ std::uint32_t before(std::uint32_t own, std::uint32_t& total) {
    std::uint32_t through = own;
    for (unsigned distance = 1; distance < warp_lanes; distance *= 2) {
      const std::uint32_t lower = __shfl_up_sync(whole_warp, through, distance);
      if (lane() >= distance) through += lower;
    }
    total = __shfl_sync(whole_warp, through, warp_lanes - 1);
    const std::uint32_t* const totals = of_warps(total);
    total = 0;
    for (unsigned warp = 0; warp < block_warps; ++warp) {
      if (warp < threadIdx.x / warp_lanes) through += totals[warp];
      total += totals[warp];
    }
    return through - own;
  }

  static __device__ bool claim(std::uint64_t& slot, std::uint64_t key) {
    const std::uint64_t old = atomicCAS(reinterpret_cast<unsigned long long*>(&slot), 0, key);
    return old == 0 || old == key;
  }
  static __device__ std::uint32_t raise(std::uint32_t& count) { return atomicAdd(&count, 1); }
  static __device__ void count_to_two(std::uint32_t& bits, std::uint32_t bit) {
    if ((atomicOr(&bits, bit) & (3 * bit)) == bit) atomicOr(&bits, 2 * bit);
  }

 private:
  static __device__ unsigned lane() { return threadIdx.x % warp_lanes; }

  /// Returns each warp's number.
  template <class Number>
  static __device__ const Number* of_warps(Number own) {
    __shared__ Number all[block_warps];
    __syncthreads();
    if (lane() == 0) all[threadIdx.x / warp_lanes] = own;
    __syncthreads();
    return all;
  }

  template <class Number, class Combine>
  static __device__ Number combined(Number own, Combine combine) {
    for (unsigned distance = warp_lanes / 2; distance > 0; distance /= 2)
      own = combine(own, __shfl_xor_sync(whole_warp, own, distance));
    const Number* const all = of_warps(own);
    own = all[0];
    for (unsigned warp = 1; warp < block_warps; ++warp) own = combine(own, all[warp]);
    return own;
  }
};

/// This is enough for Chinese, which has a word for every three bytes.
constexpr std::uint32_t items_for(std::uint32_t text_bytes) { return (2 * text_bytes / 5) + 16; }

__global__ void __launch_bounds__(block_threads, 2)
    judge_cases(const __grid_constant__ Settings settings, const __grid_constant__ Cases all) {
  const Case own = all.cases[blockIdx.x];
  Verdict verdict{.is_unjudged = true};
  if (own.size <= CaseList::most_bytes) {
    const Room room =
        Room::in(all.room + own.room, own.size, items_for(own.size), Threads::slots_per_key);
    Judge<Threads> judge(settings, room, all.edited.data() + own.edited,
                         all.values.empty() ? nullptr : &all.values[blockIdx.x]);
    verdict = judge({all.chunk.data() + own.offset, own.size}, own.is_foreign);
    verdict.edited_begin += own.edited;
  }
  if (Threads::rank() == 0) all.verdicts[blockIdx.x] = verdict;
}

}  // namespace

void CaseList::add(std::uint32_t offset, std::uint32_t size, bool is_foreign) {
  cases.push_back({offset, size, room_bytes, static_cast<std::uint32_t>(edited_bytes), is_foreign});
  if (size > most_bytes) return;
  room_bytes += Room::bytes_for(size, items_for(size), Threads::slots_per_key);
  edited_bytes += (size + 8) / 8 * 8;
}

void judge(Stream stream, const Settings& settings, const Cases& cases) {
  if (cases.cases.empty()) return;
  judge_cases<<<cases.cases.size(), block_threads, 0, stream>>>(settings, cases);
  check(cudaGetLastError(), "launch the kernel of the quality rules");
}

}  // namespace headrace::kernels::quality::cuda
