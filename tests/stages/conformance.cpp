#include "tests/stages/conformance.hpp"

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "kernels/simd.hpp"
#include "pipeline/engine/stage_tree.hpp"
#include "pipeline/io/npy_file.hpp"
#include "pipeline/io/records.hpp"
#include "pipeline/results/output_folder.hpp"
#include "tests/support/references.hpp"

namespace headrace::test {
namespace {

bool agree(const Value& a, const Value& b) {
  if (a.is<double>() && b.is<double>()) {
    return std::abs(a.as<double>() - b.as<double>()) <= 1e-10 * std::abs(b.as<double>());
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

constexpr std::size_t frame_bytes = sample_width * sample_height;

/// Noisy shots of a few frames each, with a flash now and then.
std::string random_frames(std::mt19937& random, std::size_t count) {
  std::string frames;
  std::array<std::uint8_t, sample_height> rows{};
  for (std::size_t frame = 0; frame < count; ++frame) {
    if (frame == 0 || random() % 5 == 0) std::ranges::generate(rows, std::ref(random));
    const bool flashes = random() % 12 == 0;
    for (std::size_t i = 0; i < frame_bytes; ++i) {
      frames += static_cast<char>(flashes ? 255 : rows[i / sample_width] ^ (random() % 8));
    }
  }
  return frames;
}

Pipeline pipeline_for(const Enrolment& stage) {
  const std::map<Kind, std::string> sources{{Kind::bytes, "bytes"},
                                            {Kind::documents, "text"},
                                            {Kind::frames, "video"},
                                            {Kind::rows, "npy"}};
  return {.source = "{type: " + sources.at(stage.kind) + ", include: '*'}",
          .stages = "{it: " + stage.yaml + "}",
          .inputs = {"in"},
          .keeps_tables = true};
}

/// Gives `take` the sample in small chunks of random sizes.
void cut_up(InputId input, const Sample& sample, Kind kind, Boundary boundary, std::mt19937& random,
            const std::function<void(const Chunk&)>& take) {
  const Bytes all = bytes_of(sample.content);
  if (all.empty() && kind == Kind::rows) return;
  const std::size_t unit = kind == Kind::frames ? frame_bytes : 1;
  std::size_t done = 0;
  do {
    Bytes part = all.subspan(done, std::min(all.size() - done, unit * (1 + (random() % 9))));
    while (boundary != Boundary::byte && done + part.size() < all.size() && part.back() != '\n')
      part = all.subspan(done, part.size() + 1);
    ChunkBuilder text({const_cast<std::uint8_t*>(part.data()), part.size()});
    text.add(input, done, part.size());
    if (boundary == Boundary::document) list_lines(text);
    std::vector<Frame> frames;
    for (std::size_t at = done; kind == Kind::frames && at < done + part.size(); at += unit) {
      const std::size_t number = at / unit;
      frames.push_back(
          {.input = input,
           .number = number,
           .seconds = static_cast<double>(number) / sample_rate,
           .duration = 1 / sample_rate,
           .picture = {.luma = Plane::packed(&all[at], {sample_width, sample_height}, 1)}});
    }
    take(kind == Kind::frames ? Chunk{{}, {}, frames} : text.chunk());
    done += part.size();
  } while (done < all.size());
}

}  // namespace

std::vector<Enrolment>& enrolled() {
  static std::vector<Enrolment> stages;
  return stages;
}

std::vector<std::string_view> frames_of(const Sample& sample) {
  std::vector<std::string_view> frames;
  for (std::size_t at = 0; at < sample.content.size(); at += frame_bytes) {
    frames.emplace_back(&sample.content[at], frame_bytes);
  }
  return frames;
}

std::string as_y4m(const std::string& frames) {
  std::string file = "YUV4MPEG2 W64 H36 F8:1 Cmono XCOLORRANGE=FULL\n";
  for (std::size_t at = 0; at < frames.size(); at += frame_bytes) {
    file += "FRAME\n" + frames.substr(at, frame_bytes);
  }
  return file;
}

Conformance::Conformance() {
  GetParam().prepare();
  std::mt19937 random(6);
  const auto of = [&random](std::size_t size) { return random_sample(random, size); };
  if (GetParam().kind == Kind::frames) {
    use_samples({of(1), of(2), of(3), of(5), of(6), of(7), of(8), of(9), of(60), of(15)});
  } else {
    // The last three would make a word and a character if an input ran on into the next.
    use_samples({of(1), "", of(70), of(1500), "", of(9), "wo", "rd\xC2", "\xA0"});
  }
}

std::string Conformance::random_sample(std::mt19937& random, std::size_t size) {
  return GetParam().kind == Kind::frames ? random_frames(random, size) : awkward_text(random, size);
}

void Conformance::use_samples(const std::vector<std::string>& contents) {
  std::vector<std::string> files = contents;
  if (GetParam().kind == Kind::frames) std::ranges::transform(files, files.begin(), as_y4m);
  for (std::string& file : files) {
    if (GetParam().kind == Kind::rows) file = npy_header("|u1", {file.size()}) + file;
  }
  samples.clear();
  for (const std::string& path : write_inputs(files))
    samples.push_back({path, contents[samples.size()]});
}

Pipeline Conformance::pipeline() { return pipeline_for(GetParam()); }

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
  const std::vector<std::size_t> sizes =
      GetParam().kind == Kind::frames
          ? std::vector<std::size_t>{1, 3 * frame_bytes, 8 * frame_bytes, 1 << 20}
          : std::vector<std::size_t>{1,  2,  3,  4,  5,   6,    7,    8,      9,
                                     31, 32, 33, 64, 257, 1499, 1500, 1 << 16};
  for (const std::size_t size : sizes) {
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

void Conformance::use_more_small_files_than_one_chunk_takes() {
  std::mt19937 random(7);
  const bool is_video = GetParam().kind == Kind::frames;  // Whose files never share a chunk.
  std::vector<std::string> contents(is_video ? 30 : ChunkBuilder::most_segments + 70);
  for (std::string& content : contents) content = random_sample(random, 1 + (random() % 20));
  use_samples(contents);
}

TEST_P(Conformance, OnManySmallFiles) {
  use_more_small_files_than_one_chunk_takes();
  expect_reference_with({{"chunk_size", "32MiB"}, {"threads", "1"}});
}

TEST_P(Conformance, OnNoData) {
  const bool is_video = GetParam().kind == Kind::frames;  // Where no frames make a failed input.
  use_samples({""});
  if (is_video) samples.clear();
  expect_reference(run_with(registry, pipeline()).stages.at(0));
}

TEST_P(Conformance, PausedAndRestoredAtEveryChunk) {
  std::vector<Settings> one_job{{{"chunk_size", "13"}, {"threads", "1"}},
                                {{"chunk_size", "5"}, {"threads", "3"}}};
  for (Settings& each : one_job) each["memory"] = smallest_budget(registry, pipeline(), each);
  const Resumed resumed = run_with_pauses(registry, pipeline(), one_job);
  // A budget with room for the states of pieces may have it for several jobs.
  const int jobs = load(registry, pipeline()).stages.at(0).order() == Order::piece ? 8 : 1;
  EXPECT_GE(jobs * (resumed.pauses + 1), resumed.result.run["chunks"]["cpu"].as<std::int64_t>());
  expect_reference(resumed.result.stages.at(0));
}

TEST_P(Conformance, InShards) {
  if (load(registry, pipeline()).stages.at(0).order() == Order::total)
    GTEST_SKIP() << "it cannot be sharded";
  for (const int count : {1, 3, 16}) {
    SCOPED_TRACE(count);
    expect_reference(
        run_in_shards(registry, pipeline(), count, {{"chunk_size", "13"}}).stages.at(0));
  }
}

// Each part has a state of its own, and they are joined as a tree.
TEST_P(Conformance, SavedLoadedAndMergedInAnyGrouping) {
  const Config config = load(registry, pipeline());
  const StageConfig& entry = config.stages.at(0);
  if (entry.order() == Order::total) GTEST_SKIP() << "its states are never merged";
  if (config.stages.size() > 1) GTEST_SKIP() << "it has no result of its own";
  Result result;
  for (const Sample& sample : samples) result.inputs.push_back({.path = sample.path});
  headrace::OutputFolder folder_out(config, result.inputs, {});
  folder_out.files().start_afresh();
  StageTree tree({config, registry, result.inputs, 1 << 26, 1 << 27, 1, &folder_out,
                  std::make_shared<SpillFile>("."), 1},
                 RowPlan(config, result.inputs));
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
    cut_up(input, samples[input], GetParam().kind, config.boundary(), random,
           [&](const Chunk& chunk) {
             std::vector<std::uint8_t> room(stage->output_bytes(chunk.data.size()));
             ChunkBuilder output(room);
             parts.push_back(stage->make_state());
             stage->update(*parts.back(), chunk, output);
             if (random() % 8 == 0) parts.push_back(stage->make_state());
           });
  }
  if (entry.order() == Order::none) std::ranges::shuffle(parts, random);
  while (parts.size() > 1) {
    const auto left = parts.begin() + static_cast<std::ptrdiff_t>(random() % (parts.size() - 1));
    *left = reloaded(**left);
    (*left)->merge(*reloaded(*left[1]));
    parts.erase(left + 1);
  }
  tree.totals()[0] = std::move(parts[0]);
  result.stages.push_back(tree.finish(0));
  result.run = run_with(registry, {"{type: random, size: 1}", "{h: {type: histogram}}", {}}).run;
  folder_out.publish(result);
  expect_reference(result.stages[0]);
}

TEST_P(CudaConformance, OnManySmallFiles) {
  use_more_small_files_than_one_chunk_takes();
  expect_reference_with({{"chunk_size", "32MiB"}, {"threads", "1"}, {"device", "cuda"}});
}

TEST_P(CudaConformance, AtEveryChunkSizeAndThreadCount) {
  const StageType& type = *load(registry, pipeline()).stages.at(0).type;
  ASSERT_EQ(registry.cuda_stage(type.declaration.type) != nullptr, type.has_cuda_form);
  for (const char* threads : {"1", "7"})
    sweep_chunk_sizes({{"device", "cuda"}, {"threads", threads}});
}

TEST_P(CudaConformance, OnTheCpuAndTheGpuTogether) {
  const Result result = run_with(registry, pipeline(), {{"chunk_size", "9"}, {"threads", "3"}},
                                 {.shares = fickle_shares(1)});
  expect_reference(result.stages.at(0));
  EXPECT_NE(result.run["chunks"]["cpu"], 0);
  EXPECT_NE(result.run["chunks"]["cuda"], 0);
}

TEST_P(CudaConformance, PausedAgainAndAgain) {
  const Result result = run_with(
      registry, pipeline(), saving({{"device", "cuda"}, {"chunk_size", "9"}, {"threads", "2"}}));
  expect_reference(result.stages.at(0));
}

TEST_P(CudaConformance, PassedToTheCpuAndBackAtEveryPause) {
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
  for (const Enrolment& stage : enrolled()) {
    const Config config = load(registry, pipeline_for(stage));
    joined.insert(config.stages.at(0).type->declaration.type);
  }
  EXPECT_THAT(joined, testing::ElementsAreArray(registry.stage_types()));
}

}  // namespace headrace::test
