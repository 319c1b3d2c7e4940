#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

namespace headrace::bench {

/// `size` bytes of "constant" or "uniform" data, or of a text that bench/run.py has put into the
/// folder HEADRACE_BENCH_DATA, repeated. Empty if there is no such text.
inline std::vector<std::uint8_t> sample_data(const std::string& name, std::size_t size) {
  std::vector<std::uint8_t> data(size, 'e');
  if (name == "constant") return data;
  if (name == "uniform") {
    std::ranges::generate(data, std::mt19937(1));
    return data;
  }
  const char* const folder = std::getenv("HEADRACE_BENCH_DATA");
  std::ifstream file(std::string(folder != nullptr ? folder : ".") + "/" + name + ".txt");
  const std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.empty()) return {};
  for (std::size_t done = 0; done < size; done += text.size()) {
    std::copy_n(text.begin(), std::min(text.size(), size - done), &data[done]);
  }
  return data;
}

constexpr const char* no_text = "no sample text; run this through scripts/bench";

}  // namespace headrace::bench
