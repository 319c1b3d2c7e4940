#include <gtest/gtest.h>

#include <array>

#include "kernels/pca/components.hpp"
#include "tests/support/arrays.hpp"

namespace headrace::test {
namespace {

// A summary of the four corners of a cross is merged with itself until it stands for 2^42 samples.
TEST(Folds, CountFarPast32Bits) {
  using namespace kernels::pca;
  const ForEach in_turn = [](std::size_t count, const std::function<void(std::size_t)>& work) {
    for (std::size_t i = 0; i < count; ++i) work(i);
  };
  const std::array<std::uint8_t, 8> corners{7, 10, 13, 10, 10, 9, 10, 11};
  const Element bytes{Element::Class::natural, 1};
  for (const Method method : {Method::block, Method::scatter, Method::ccipca}) {
    const Plan plan{method, bytes, 2, 3, 4, true, 0};
    std::vector<std::uint8_t> memory(plan.summary_bytes());
    const Fold first{
        plan, {memory.data(), 0, method == Method::block ? 0U : 3U}, {corners.data(), bytes, 4, 2}};
    fold(first, in_turn);
    Summary all = first.after();
    if (method == Method::ccipca) {
      // It has no merge. At such a count, one more batch must change next to nothing.
      const Vector before = components_of(plan, all, 2).variances;
      const Fold late{plan, {all.memory, 1ULL << 42, all.used}, first.rows};
      fold(late, in_turn);
      EXPECT_LE(relative_error({components_of(plan, late.after(), 2).variances}, {before}), 1e-10);
      continue;
    }
    while (all.samples < 1ULL << 42) {
      std::vector copy = memory;
      const Fold merge{.plan = plan, .into = all, .other = {copy.data(), all.samples, all.used}};
      fold(merge, in_turn);
      all = merge.after();
    }
    const Components found = components_of(plan, all, 2);
    EXPECT_EQ(found.samples, 1ULL << 42);
    EXPECT_LE(relative_error({found.variances, found.ratios, found.mean},
                             {{4.5, 0.5}, {0.9, 0.1}, {10, 10}}),
              1e-6);
  }
}

}  // namespace
}  // namespace headrace::test
