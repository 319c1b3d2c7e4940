// The kernel that finds the phrases of a text and counts them.
#pragma once

#include "kernels/words/slots.cuh"

namespace headrace::kernels::cuda {

constexpr unsigned bytes_per_thread = 16;
constexpr unsigned tile_bytes = usual_threads * bytes_per_thread;

struct Counting {
  Bytes text;
  /// The offsets at which one part of the text ends and the next begins.
  std::span<const std::uint32_t> breaks;
  Spelling spelling;
  unsigned words;
  /// This table has no slots if there are no stop words.
  Slots stop_words;
  Slots table;
  PhraseTable::HardWords* hard_words = nullptr;

  [[nodiscard]] __device__ unsigned end_of(unsigned part) const {
    return part < breaks.size() ? breaks[part] : static_cast<unsigned>(text.size());
  }

  /// The first of the parts that ends after `at`.
  [[nodiscard]] __device__ unsigned part_of(unsigned at) const {
    unsigned low = 0;
    for (auto high = static_cast<unsigned>(breaks.size()); low < high;) {
      const unsigned middle = (low + high) / 2;
      if (breaks[middle] > at) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /// Calls `found` with each start of a word in [first, end).
  template <class Found>
  __device__ void find_starts(unsigned first, unsigned end, const Found& found) const {
    unsigned at =
        first - min(first, 3U);  // A separator that reaches up to `first` starts no earlier.
    unsigned part = part_of(at);
    unsigned separator_end = 0;
    for (bool follows_gap = true; at < end; ++at) {
      for (; end_of(part) <= at; ++part) follows_gap = true;
      separator_end =
          max(separator_end,
              at + static_cast<unsigned>(separator_size(text.data() + at, end_of(part) - at)));
      if (at >= first && at >= separator_end && follows_gap) found(at);
      follows_gap = at < separator_end;
    }
  }

  [[nodiscard]] __device__ bool is_stop_word(Bytes word) const {
    if (stop_words.count == 0) return false;
    const auto spell = [&](auto& take) { spelling.spell(word, take); };
    Digest digest;
    spell(digest);
    return stop_words.find<false>(digest, spell) != nullptr;
  }

  [[nodiscard]] __device__ unsigned end_of_word(unsigned at, unsigned end) const {
    while (at < end && separator_size(text.data() + at, end - at) == 0) ++at;
    return at;
  }

  __device__ void list_if_hard(unsigned at, unsigned end) const {
    end = end_of_word(at, end);
    if (!spelling.leaves_out({text.data() + at, end - at})) return;
    if (const unsigned index = atomicAdd(&hard_words->count, 1); index < hard_words->most)
      hard_words->places[index] = {at, end};
  }

  /// Gives `take` the bytes of the phrase that starts with the word at `at`, and returns whether
  /// there is one.
  template <class Take>
  __device__ bool spell_phrase(unsigned at, unsigned end, Take& take) const {
    for (unsigned taken = 0; taken < words;) {
      for (std::size_t gap = 1; taken > 0 && at < end && gap > 0; at += gap)
        gap = separator_size(text.data() + at, end - at);
      if (at == end) return false;
      const unsigned start = at;
      at = end_of_word(start, end);
      const Bytes word = spelling.stripped({text.data() + start, at - start});
      if (word.empty() || is_stop_word(word)) {
        if (taken == 0) return false;
        continue;
      }
      if (taken++ > 0) take(' ');
      spelling.spell(word, take);
    }
    return true;
  }
};

/// Pools equal phrases within the block, and returns the count that this thread must add for its
/// phrase, which is 0 if another thread adds it. Without this, the whole device would queue at the
/// slots of the few most common words. Every thread must call it.
static __device__ unsigned pool_repeats(const Digest& digest, bool has_phrase, Atomic seed) {
  __shared__ Atomic lows[usual_threads];
  __shared__ Atomic highs[usual_threads];
  __shared__ unsigned sizes[usual_threads];
  __shared__ unsigned counts[usual_threads];
  __shared__ unsigned leaders[4 * usual_threads];
  const bool may_pool = has_phrase && !digest.is_long();
  unsigned& leader = leaders[digest.hash(seed) % (4 * usual_threads)];
  lows[threadIdx.x] = digest.low;
  highs[threadIdx.x] = digest.high;
  sizes[threadIdx.x] = digest.size;
  counts[threadIdx.x] = 0;
  if (may_pool) atomicExch(&leader, threadIdx.x);
  __syncthreads();
  const bool is_repeat = may_pool && lows[leader] == digest.low && highs[leader] == digest.high &&
                         sizes[leader] == digest.size;
  if (has_phrase) atomicAdd(&counts[is_repeat ? leader : threadIdx.x], 1);
  __syncthreads();
  return counts[threadIdx.x];
}

/// A block lists the words that start in its tile, so that every thread then has one to work on. A
/// phrase is never stored: it is spelt from the text again whenever its bytes are needed.
static __global__ void __launch_bounds__(usual_threads)
    count_phrases(const __grid_constant__ Counting counting) {
  __shared__ std::uint16_t starts[tile_bytes];
  __shared__ unsigned listed;
  if (threadIdx.x == 0) listed = 0;
  __syncthreads();
  const unsigned tile = blockIdx.x * tile_bytes;
  const unsigned first = tile + (threadIdx.x * bytes_per_thread);
  if (const auto size = static_cast<unsigned>(counting.text.size()); first < size) {
    unsigned own = 0;
    counting.find_starts(first, min(size, first + bytes_per_thread),
                         [&](unsigned at) { own |= 1U << (at - first); });
    for (unsigned next = atomicAdd(&listed, __popc(own)); own != 0; own &= own - 1)
      starts[next++] = first - tile + __ffs(own) - 1;
  }
  __syncthreads();
  for (unsigned round = 0; round < listed; round += usual_threads) {
    const bool has_word = round + threadIdx.x < listed;
    const unsigned at = tile + starts[has_word ? round + threadIdx.x : round];
    const unsigned end = counting.end_of(counting.part_of(at));
    const auto spell = [&counting, at, end](auto& take) {
      return counting.spell_phrase(at, end, take);
    };
    Digest digest;
    const bool has_phrase = has_word && spell(digest);
    if (has_word && !has_phrase && counting.hard_words != nullptr) counting.list_if_hard(at, end);
    if (const unsigned count = pool_repeats(digest, has_phrase, counting.table.seed))
      atomicAdd(&counting.table.find<true>(digest, spell)->count, count);
  }
}

}  // namespace headrace::kernels::cuda
