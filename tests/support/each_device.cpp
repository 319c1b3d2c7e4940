#include "tests/support/each_device.hpp"

#include "tests/support/arrays.hpp"

namespace headrace::test {

void OnEachDevice::SetUp() {
  if (on_gpu()) {
    SKIP_WITHOUT_GPU();
  }
}

Outcome OnEachDevice::run_here(const Recipe& pipeline, Settings settings) {
  settings.emplace("device", GetParam());
  return run_with(registry, pipeline, settings);
}

std::string OnEachDevice::pixels_behind(const std::string& stages, const std::string& path,
                                        const std::vector<std::size_t>& shape,
                                        const std::string& source) {
  run_here(
      {"{type: " + source + "}", "{" + stages + " w: {type: write, format: npy}}", {path}, true});
  return array_in("out/w/frames.npy", "|u1", shape);
}

}  // namespace headrace::test
