#pragma once

#include <string>
#include <vector>

#include "tests/support/running.hpp"

namespace headrace::test {

/// Each test runs once on each device.
class OnEachDevice : public InScratchFolder, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] static bool on_gpu() { return GetParam() == "cuda"; }
  Outcome run_here(const Recipe& pipeline, Settings settings = {});

  /// What `write` gets behind `stages`, which are entries of a map, each with a comma after it.
  std::string pixels_behind(const std::string& stages, const std::string& path,
                            const std::vector<std::size_t>& shape,
                            const std::string& source = "video");
};

}  // namespace headrace::test

#define HEADRACE_ON_EACH_DEVICE(suite)                                \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values("cpu", "cuda"), \
                           [](const auto& each) { return each.param; })
