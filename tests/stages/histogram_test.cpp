#include <cmath>

#include "tests/stages/conformance.hpp"
#include "tests/support/references.hpp"

namespace headrace::test {
namespace {

template <int Bins>
Value reference(const std::vector<Sample>& inputs) {
  std::vector<std::int64_t> counts(Bins);
  std::int64_t total = 0;
  double sum = 0;
  for (const Sample& input : inputs) {
    for (const unsigned char byte : input.content) {
      ++counts[byte * Bins / 256];
      ++total;
      sum += byte;
    }
  }
  double entropy = 0;
  Value::List rows;
  for (int bin = 0; bin < Bins; ++bin) {
    const double share = static_cast<double>(counts[bin]) / static_cast<double>(total);
    if (counts[bin] > 0) entropy += share * std::log2(1 / share);
    const auto first_value = [](int of) { return static_cast<int>(std::ceil(256.0 * of / Bins)); };
    rows.emplace_back(Value::List{bin, first_value(bin), first_value(bin + 1) - 1, counts[bin]});
  }
  return Value::Map{{"counts", Value::list_of(counts)},
                    {"total", total},
                    {"mean", total == 0 ? Value() : sum / static_cast<double>(total)},
                    {"entropy", entropy},
                    {"table counts", rows}};
}

HEADRACE_CONFORMS(Histogram, "{type: histogram}", reference<256>);
HEADRACE_CONFORMS(HistogramOfSeven, "{type: histogram, bins: 7}", reference<7>);

Value frames_reference(const std::vector<Sample>& inputs) {
  Value::List files;
  for (const Sample& input : inputs) {
    std::vector<int> levels(bytes_of(input.content).begin(), bytes_of(input.content).end());
    std::ranges::sort(levels);
    const auto count = static_cast<double>(levels.size());
    const Value own = reference<256>({input});
    double squares = 0;
    for (const int level : levels) squares += std::pow(level - own["mean"].as<double>(), 2);
    const auto percentile = [&](std::size_t p) {
      return levels[((levels.size() * p) + 99) / 100 - 1];
    };
    const auto share = [&](int level) {
      return static_cast<double>(std::ranges::count(levels, level)) / count;
    };
    files.emplace_back(Value::List{input.path, frames_of(input).size(), own["mean"],
                                   std::sqrt(squares / count), own["entropy"], percentile(1),
                                   percentile(50), percentile(99), share(0), share(255)});
  }
  Value::Map all = reference<256>(inputs).as<Value::Map>();
  all.emplace_back("table files", files);
  return all;
}

HEADRACE_CONFORMS_ON_FRAMES(HistogramOfFrames, "{type: histogram}", frames_reference);

using HistogramStage = InScratchFolder;

TEST_F(HistogramStage, GivesFiguresThatCanBeWorkedOutByHand) {
  const Result result = run_with(registry, {"{type: bytes}", "{h: {type: histogram, bins: 4}}",
                                            write_inputs({std::string("\x00\x3F\x40\xFF", 4)})});
  EXPECT_EQ(
      values_of(result, "h"),
      (Value::Map{
          {"counts", Value::List{2, 1, 0, 1}}, {"total", 4}, {"mean", 95.5}, {"entropy", 1.5}}));
}

}  // namespace
}  // namespace headrace::test
