#include "tests/stages/conformance.hpp"

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "kernels/simd.hpp"
#include "pipeline/engine/stage_tree.hpp"
#include "tests/support/references.hpp"

namespace headrace::test {
namespace {

bool agree(const Value& a, const Value& b) {
  if (a.is<double>() && b.is<double>()) {
    return std::abs(a.as<double>() - b.as<double>()) <= 1e-12 * std::abs(b.as<double>());
  }
  if (a.is<Value::List>() && b.is<Value::List>()) {
    return std::ranges::equal(a.as<Value::List>(), b.as<Value::List>(), agree);
  }
  if (a.is<Value::Map>() && b.is<Value::Map>()) {
    const auto& x = a.as<Value::Map>();
    const auto& y = b.as<Value::Map>();
    using Entry = Value::Map::value_type;
    return std::ranges::equal(x, y, {}, &Entry::first, &Entry::first) &&
           std::ranges::equal(x, y, agree, &Entry::second, &Entry::second);
  }
  return a == b;
}

}  // namespace

std::vector<std::string>& enrolled() {
  static std::vector<std::string> stages;
  return stages;
}

Conformance::Conformance() {
  std::mt19937 random(6);
  // The last three would make a word and a character if an input ran on into the next.
  const std::vector<std::string> contents{awkward_text(random, 1),
                                          "",
                                          awkward_text(random, 70),
                                          awkward_text(random, 1500),
                                          "",
                                          awkward_text(random, 9),
                                          "wo",
                                          "rd\xC2",
                                          "\xA0"};
  const std::vector<std::string> paths = write_inputs(contents);
  for (std::size_t i = 0; i < paths.size(); ++i) samples.push_back({paths[i], contents[i]});
}

Pipeline Conformance::pipeline() const {  // NOLINT(*-to-static)
  return {.source = "{type: bytes}",
          .stages = "{it: " + GetParam().yaml + "}",
          .inputs = {"in"},
          .keeps_tables = true};
}

void Conformance::expect_reference(const StageResult& result) const {
  EXPECT_PRED2(agree, everything_in(result), GetParam().reference(samples));
}

void Conformance::expect_reference_with(const Settings& settings) {
  SCOPED_TRACE(testing::PrintToString(settings));
  const Result result = run_with(registry, pipeline(), settings);
  EXPECT_TRUE(result.problems.empty());
  expect_reference(result.stages.at(0));
  const bool on_cuda = settings.contains("device") && settings.at("device") == "cuda";
  EXPECT_EQ(result.run["chunks"][on_cuda ? "cpu" : "cuda"], 0);
}

void Conformance::sweep_chunk_sizes(const Settings& settings) {
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 8, 9, 31, 32, 33, 64, 257, 1499, 1500, 1 << 16}) {
    Settings all = settings;
    all["chunk_size"] = std::to_string(size);
    expect_reference_with(all);
  }
}

TEST_P(Conformance, AtEveryChunkSizeAndThreadCount) {
  for (const char* threads : {"1", "2", "7"}) sweep_chunk_sizes({{"threads", threads}});
}

TEST_P(Conformance, OnEverySimdTarget) {
  for (const kernels::Simd target : kernels::supported_simd()) {
    SCOPED_TRACE(name_of(target));
    setenv("HEADRACE_SIMD", std::string(name_of(target)).c_str(), 1);
    sweep_chunk_sizes({});
  }
  unsetenv("HEADRACE_SIMD");
}

TEST_P(Conformance, OnMoreSmallFilesThanOneChunkTakes) {
  samples.clear();
  std::mt19937 random(7);
  std::vector<std::string> contents(ChunkBuilder::most_segments + 70);
  for (std::string& content : contents) content = awkward_text(random, random() % 40);
  for (const std::string& path : write_inputs(contents)) samples.push_back({path, read_file(path)});
  expect_reference_with({{"chunk_size", "32MiB"}, {"threads", "1"}});
  if (why_no_gpu().empty())
    expect_reference_with({{"chunk_size", "32MiB"}, {"threads", "1"}, {"device", "cuda"}});
}

TEST_P(Conformance, OnNoData) {
  samples = {{write_inputs({""})[0], ""}};
  expect_reference_with({});
}

TEST_P(Conformance, PausedAndRestoredAtEveryChunk) {
  std::vector<Settings> one_job{{{"chunk_size", "13"}, {"threads", "1"}},
                                {{"chunk_size", "5"}, {"threads", "3"}}};
  for (Settings& each : one_job) each["memory"] = smallest_budget(registry, pipeline(), each);
  const Resumed resumed = run_with_pauses(registry, pipeline(), one_job);
  EXPECT_GE(resumed.pauses + 1, resumed.result.run["chunks"]["cpu"].as<std::int64_t>());
  expect_reference(resumed.result.stages.at(0));
}

// As shards would: each part has a state of its own, and they are joined as a tree.
TEST_P(Conformance, SavedLoadedAndMergedInAnyGrouping) {
  const Config config = load(registry, pipeline());
  const StageConfig& entry = config.stages.at(0);
  if (entry.type->declaration.order == Order::total) GTEST_SKIP() << "its states are never merged";
  Inputs inputs;
  for (const Sample& sample : samples) inputs.push_back({.path = sample.path});
  StageTree tree(config, inputs, 1 << 30);
  const AnyStage* const stage = &tree.stage(0);
  const auto reloaded = [&stage](const AnyState& state) {
    std::stringstream stream;
    StateWriter out(stream);
    state.save(out);
    std::unique_ptr<AnyState> copy = stage->make_state();
    StateReader in(stream);
    copy->load(in);
    EXPECT_EQ(stream.peek(), EOF);
    return copy;
  };

  std::mt19937 random(8);
  std::vector<std::unique_ptr<AnyState>> parts;
  for (InputId input = 0; input < samples.size(); ++input) {
    const Bytes all = bytes_of(samples[input].content);
    for (std::size_t done = 0; done == 0 || done < all.size();) {
      const Bytes part = all.subspan(done, std::min(all.size() - done, 1 + (random() % 9)));
      const Segment segment{.input = input, .position = done, .data = part};
      std::vector<std::uint8_t> room(stage->output_bytes(part.size()));
      ChunkBuilder output(room);
      parts.push_back(stage->make_state());
      stage->update(*parts.back(), {.data = part, .segments = {&segment, 1}}, output);
      if (random() % 8 == 0) parts.push_back(stage->make_state());
      done += std::max<std::size_t>(part.size(), 1);
    }
  }
  if (entry.type->declaration.order == Order::none) std::ranges::shuffle(parts, random);
  while (parts.size() > 1) {
    const auto left = parts.begin() + static_cast<std::ptrdiff_t>(random() % (parts.size() - 1));
    *left = reloaded(**left);
    (*left)->merge(*reloaded(*left[1]));
    parts.erase(left + 1);
  }
  tree.totals()[0] = std::move(parts[0]);
  expect_reference(tree.finish(0));
}

TEST_P(Conformance, OnCuda) {
  SKIP_WITHOUT_GPU();
  const StageType& type = *load(registry, pipeline()).stages.at(0).type;
  ASSERT_EQ(registry.cuda_stage(type.declaration.type) != nullptr, type.has_cuda_form);
  for (const char* threads : {"1", "7"})
    sweep_chunk_sizes({{"device", "cuda"}, {"threads", threads}});
}

TEST_P(Conformance, PausedAgainAndAgainOnCuda) {
  SKIP_WITHOUT_GPU();
  std::atomic<bool> pause = false;
  const Result result =
      run_with(registry, pipeline(), {{"device", "cuda"}, {"chunk_size", "9"}, {"threads", "2"}},
               {.on_progress = [&pause](auto) { pause = true; }, .pause = &pause});
  expect_reference(result.stages.at(0));
}

TEST_P(Conformance, PassedBetweenCudaAndTheCpuAtEveryChunk) {
  SKIP_WITHOUT_GPU();
  const Resumed resumed =
      run_with_pauses(registry, pipeline(),
                      {{{"chunk_size", "29"}, {"threads", "1"}, {"device", "cuda"}},
                       {{"chunk_size", "11"}, {"threads", "2"}, {"device", "cpu"}}});
  EXPECT_NE(resumed.result.run["chunks"]["cpu"], 0);
  EXPECT_NE(resumed.result.run["chunks"]["cuda"], 0);
  expect_reference(resumed.result.stages.at(0));
}

TEST_F(InScratchFolder, EveryStageHasJoinedTheConformanceSuite) {
  std::set<std::string> joined;
  for (const std::string& yaml : enrolled()) {
    const Config config = load(registry, {"{type: bytes}", "{it: " + yaml + "}", {}});
    joined.insert(config.stages.at(0).type->declaration.type);
  }
  EXPECT_THAT(joined, testing::ElementsAreArray(registry.stage_types()));
}

}  // namespace headrace::test
