#pragma once

#include <array>

#include "kernels/snappy/steps.hpp"

namespace headrace::test {

/// Takes the steps of the kernels in kernels/snappy/snappy.cu one thread at a time. The threads of
/// a row go last to first, so that a copy which needed another of its row would go wrong.
inline void take_on_the_cpu(const kernels::snappy::Steps& steps) {
  namespace snappy = kernels::snappy;
  for (std::uint32_t slice = 0; slice < steps.slices(); ++slice) steps.guess(slice);

  std::array<snappy::Group, snappy::groups> all{};
  for (std::uint32_t group = 0; group < all.size(); ++group) all[group] = steps.guess_group(group);
  for (std::uint32_t round = 0; round < snappy::most_rounds && !steps.link(all.data()); ++round) {
    for (std::uint32_t group = 0; group < all.size(); ++group) steps.mend(group, all[group]);
  }
  if (steps.is_refused() != 0) return;
  for (std::uint32_t group = 0; group < all.size(); ++group) steps.settle(group, all[group]);

  constexpr std::uint32_t threads = 7;
  std::array<std::uint16_t, snappy::tile_bytes> distances{};
  for (std::uint32_t row = 0; row < steps.plain_size(); row += snappy::row_bytes) {
    for (std::uint32_t thread = 0; row % snappy::tile_bytes == 0 && thread < threads; ++thread) {
      if (!steps.mark(row, thread, threads, distances.data())) steps.is_refused() = 1;
    }
    for (std::uint32_t byte = std::min(row + snappy::row_bytes, steps.plain_size()); byte-- > row;)
      steps.copy(byte, distances.data());
  }
}

}  // namespace headrace::test
