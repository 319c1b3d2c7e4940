#pragma once

#include "headrace/parts/parallel.hpp"
#include "kernels/random.hpp"
#include "pipeline/io/pages.hpp"

namespace headrace {

/// What the option `with` of a stage is seeded with. No source can have this seed.
constexpr std::uint64_t seed_of_operands = std::uint64_t{1} << 63;

/// Seeded data in memory. `fill` is one of the kernels.
class RandomData {
 public:
  using Fill = void (*)(Buffer, std::uint64_t, std::uint64_t);

  RandomData(std::size_t size, Fill fill, std::uint64_t seed) : pages_(size, Pages::Size::huge) {
    constexpr std::size_t step = 2 << 20;
    in_parallel((size + step - 1) / step, [&](std::size_t i) {
      fill(pages_.bytes().subspan(i * step, std::min(step, size - (i * step))), i * step, seed);
    });
  }

  [[nodiscard]] Bytes bytes() const { return pages_.bytes(); }

 private:
  Pages pages_;
};

}  // namespace headrace
