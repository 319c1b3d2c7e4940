#include "headrace/pipeline.hpp"

#include <csignal>
#include <future>

#include "tests/support/arrays.hpp"
#include "tests/support/running.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Api = InScratchFolder;

std::vector<Value> rows_in(const ResultTable& table) {
  std::vector<Value> rows;
  table.for_each_row([&rows](const Value::List& cells) { rows.emplace_back(cells); });
  return rows;
}

Value config_of(const std::string& source, const Value::Map& stage) {
  return Value::Map{{"source", Value::Map{{"type", source}}},
                    {"stages", Value::Map{{"it", stage}}}};
}

TEST_F(Api, RunsAConfigThatIsAValueAndGivesTypedResults) {
  write_file("a.txt", "one two\nthree\n");
  const Result result = Pipeline({.definition = config_of("text", {{"type", "word_count"}}),
                                  .overrides = {{"run.threads", 3}},
                                  .inputs = {"a.txt"}})
                            .run();
  EXPECT_EQ(result["it"]["words"].as<std::int64_t>(), 3);
  EXPECT_EQ(result.run()["threads"], 3);
  EXPECT_THAT(result.inputs(), ElementsAre(Value::Map{{"path", "a.txt"}, {"status", "ok"}}));
  EXPECT_EQ(result.folder(), "");
  EXPECT_THAT([&] { return result["it"]["words"].as<double>(); },
              fails_with("read as a double, but it is a std::int64_t"));
  EXPECT_THAT([&] { result["it"]["word"]; },
              fails_with("has no value \"word\"; did you mean \"words\"?"));
  EXPECT_THAT(tree_of("."), ElementsAre("a.txt"));
}

TEST_F(Api, MistakesNameTheirKeyAndNoLine) {
  EXPECT_THAT(refusals_of([] {
                Pipeline({.config = "mine",
                          .definition = config_of("text", {{"type", "histogram"}, {"bins", 2.5}}),
                          .overrides = {{"run.threads", 0}}});
              }),
              ElementsAre(testing::ContainsRegex("^mine: \"bins\".* not \"2.5\"$"),
                          testing::StartsWith("run.threads: ")));
}

TEST_F(Api, AnOverrideThatLooksLikeYamlIsStillText) {
  const Pipeline pipeline({.config = "word_count", .overrides = {{"description", "[a-z]+"}}});
  EXPECT_EQ(pipeline.config()["description"], "[a-z]+");
}

TEST_F(Api, TheTablesAreTheSameWithoutAnOutputFolder) {
  for (const std::string name : {"array_scores", "corpus_report", "text_profile", "scene_cuts"}) {
    const Result kept = Pipeline({.config = name}).run();
    const Result written = Pipeline({.config = name, .overrides = {{"run.out", name}}}).run();
    for (const StageResult& stage : written.stages()) {
      for (const ResultTable& table : stage.tables)
        EXPECT_EQ(rows_in(kept[stage.name].table(table.name)), rows_in(table)) << table.name;
    }
  }
}

TEST_F(Api, ArraysNeedNoOutputFolderAndTheirFilesGoWithTheLastOfThem) {
  std::filesystem::create_directory("temp");
  std::optional<ResultArray> mean =
      Pipeline({.config = "array_pca", .overrides = {{"run.temp", "temp"}}})
          .run()["pca"]
          .array("mean");
  const Result written = Pipeline({.config = "array_pca", .overrides = {{"run.out", "out"}}}).run();
  EXPECT_EQ(written.folder(), "out");
  const std::vector<double> numbers = mean->read<double>();
  EXPECT_THAT(mean->shape, ElementsAre(numbers.size()));
  EXPECT_THAT(read_file("out/pca/mean.npy"), testing::EndsWith(raw(numbers)));
  EXPECT_THAT([&] { return mean->read<float>(); }, fails_with("is of float64, not of float32"));
  EXPECT_FALSE(tree_of("temp").empty());
  mean.reset();
  EXPECT_TRUE(tree_of("temp").empty());
}

TEST_F(Api, AnArrayMayBeEmpty) {
  const Result result =
      Pipeline({.definition = config_of("video", {{"type", "write"}, {"format", "npy"}}),
                .overrides = {{"source.start", "100s"}},
                .inputs = {project_folder() / "samples/video"}})
          .run();
  EXPECT_EQ(result.folder(), "out/video-it");
  EXPECT_EQ(result["it"].array("frames").shape.at(0), 0);
  EXPECT_THAT(result["it"].array("frames").read<std::uint8_t>(), ElementsAre());
}

TEST_F(Api, APreflightFindsWhatARunWouldRefuseAndLeavesNothing) {
  const auto refusals = [](const std::string& config, const std::string& input) {
    return refusals_of([&] {
      Pipeline({.config = config, .overrides = {{"run.out", "out"}}, .inputs = {input}})
          .preflight();
    });
  };
  EXPECT_THAT(refusals("word_count", write_file("a.txt", "a")), ElementsAre());
  EXPECT_THAT(tree_of("."), ElementsAre("a.txt"));
  EXPECT_THAT(refusals("word_count", "b.txt"), ElementsAre(HasSubstr("b.txt")));
  ASSERT_EQ(shell("headrace run byte_histogram a.txt --out out").code, 0);
  EXPECT_THAT(refusals("word_count", "a.txt"), ElementsAre(HasSubstr("holds the outputs")));
}

TEST_F(Api, TablesAreWholeWithNoFolderAndWhenAFinishedRunIsRepeated) {
  write_file("a.txt", "a a b c d e f g h i j k 12 1.5 null =1 'q -2 \"x\" \"\" a,b \\x41 \xFF");
  Request request{.definition = config_of("text", {{"type", "word_frequency"}}),
                  .inputs = {"a.txt"}};
  const std::vector<Value> rows = rows_in(Pipeline(request).run()["it"].table("words"));
  ASSERT_EQ(rows.size(), 22);
  EXPECT_EQ(rows[0], (Value::List{"a", 2}));
  EXPECT_EQ(rows[21], (Value::List{"\xFF", 1}));
  for (const char* const format : {"csv", "jsonl"}) {
    request.overrides = {{"run.out", format}, {"run.tables", format}, {"run.resume", true}};
    EXPECT_FALSE(Pipeline(request).run().is_repeated());
    const Result again = Pipeline(request).run();
    EXPECT_TRUE(again.is_repeated());
    std::filesystem::remove_all(format);
    EXPECT_EQ(rows_in(again["it"].table("words")), rows);
  }
}

TEST_F(Api, ReportsProgressAndStopsWhenAskedOrWhenACallbackThrows) {
  write_file("a.txt", std::string(4000, 'a'));
  const Pipeline pipeline(
      {.config = "word_count", .overrides = {{"run.chunk_size", 16}}, .inputs = {"a.txt"}});
  Progress last;
  EXPECT_EQ(
      pipeline.run({.on_progress = [&](const Progress& now) { last = now; }})["counts"]["bytes"],
      4000);
  EXPECT_EQ(last.done_bytes, 4000);
  EXPECT_EQ(last.total_bytes, 4000);
  std::atomic<bool> stop = false;
  EXPECT_THROW(static_cast<void>(pipeline.run(
                   {.stop = &stop, .on_progress = [&](const Progress&) { stop = true; }})),
               Interrupted);
  EXPECT_THROW(static_cast<void>(pipeline.run(
                   {.on_progress = [](const Progress&) { throw std::domain_error("mine"); }})),
               std::domain_error);
}

TEST_F(Api, OnePipelineRunsOnSeveralThreadsAtOnce) {
  const Pipeline pipeline(
      {.config = "word_frequency", .overrides = {{"run.chunk_size", 64}, {"run.threads", 3}}});
  const auto words = [&pipeline] { return rows_in(pipeline.run().stages().at(0).table("words")); };
  std::vector<std::future<std::vector<Value>>> runs(4);
  for (auto& run : runs) run = std::async(std::launch::async, words);
  const std::vector<Value> alone = words();
  EXPECT_GT(alone.size(), 50);
  for (auto& run : runs) EXPECT_EQ(run.get(), alone);
}

TEST_F(Api, PrintsNothingWhateverTheDecodersMeet) {
  ASSERT_EQ(shell("mkdir in && ffmpeg -v error -f lavfi -i testsrc=d=1 -frames 1 good.png -frames "
                  "1 good.jpg -frames 1 good.tiff -frames 1 good.bmp -frames 1 good.webp good.mkv")
                .code,
            0);
  for (const std::string type : {"png", "jpg", "tiff", "bmp", "webp", "mkv"}) {
    std::string file = read_file("good." + type);
    write_file("in/cut." + type, file.substr(0, file.size() / 2));
    write_file("in/spoilt." + type, file.replace(file.size() / 2, 8, "spoilt!!"));
  }
  // A checksum of an optional chunk, which libpng warns of and passes over.
  std::string png = read_file("good.png");
  write_file("in/warns.png", png.replace(png.find("pHYs") + 4, 2, "??"));
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  const Result images = Pipeline({.config = "image_histogram", .inputs = {"in"}}).run();
  const Result video =
      Pipeline({.config = "video_histogram", .inputs = {"in/cut.mkv", "in/spoilt.mkv"}}).run();
  const std::string printed = testing::internal::GetCapturedStdout();
  EXPECT_EQ(printed + testing::internal::GetCapturedStderr(), "");
  EXPECT_GE(images.bad_inputs().size(), 5);
  EXPECT_EQ(video.bad_inputs().at(0).status, "partial");
}

void run_with_handlers_of_its_own() {
  static std::atomic<int> calls = 0;
  constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGBUS};
  for (const int signal : signals) static_cast<void>(std::signal(signal, [](int) { ++calls; }));
  const auto raise_all = [&signals](const Progress& /*progress*/) {
    for (const int signal : signals) static_cast<void>(std::raise(signal));
  };
  int rounds = 1;
  {
    const ScratchFolder own;
    write_file("mapped", std::string(32 << 20, 'a'));
    static_cast<void>(
        Pipeline({.config = "word_count", .inputs = {"mapped"}})
            .run({.on_progress = [&](const Progress& now) { raise_all(now), ++rounds; }}));
  }
  raise_all({});
  std::_Exit(rounds > 1 && calls == rounds * std::ssize(signals) ? 7 : 1);
}

TEST(ApiDeathTest, TheHostsSignalHandlersWorkDuringARunAndAfterIt) {
  EXPECT_EXIT(run_with_handlers_of_its_own(), testing::ExitedWithCode(7), "");
}

TEST_F(Api, ShardsMergeIntoLargerShardsOnlyIfTheyMakeThemUp) {
  ASSERT_EQ(shell("for i in 0 1 2 3; do headrace run word_count --shard $i/4 --out $i; done").code,
            0);
  const auto into = [](const std::vector<std::string>& folders, const std::string& shard) {
    return refusals_of([&] {
      merge({folders, {{"run.out", "half" + shard.substr(0, 1)}, {"run.shard", shard}}});
    });
  };
  EXPECT_THAT(into({"1", "2"}, "1/2"),
              ElementsAre("1 is shard 1/4, which is no part of 1/2", "shard 3/4 is missing"));
  EXPECT_THAT(into({"0"}, "0/3"), ElementsAre(HasSubstr("shards of 4 cannot make one of 3")));
  EXPECT_THAT(into({"0"}, "2/2"), ElementsAre(HasSubstr("must be I/N")));
  EXPECT_THAT(into({"1", "0"}, "0/2"), ElementsAre());
  EXPECT_THAT(into({"2", "3"}, "1/2"), ElementsAre());
  const Result whole = merge({{"half1", "half0"}, {{"run.out", "whole"}}});
  EXPECT_EQ(whole["counts"].values, Pipeline({.config = "word_count"}).run()["counts"].values);
  EXPECT_EQ(whole.run()["shards"], 4);
}

TEST(CommandLine, IncludesOnlyThePublicHeaders) {
  const std::string cli = project_folder() / "cli";
  EXPECT_EQ(shell("grep -rh '^#include \"' '" + cli +
                  "' | grep -Ev '\"(cli|headrace)/[a-z_]+.hpp'; echo ${PIPESTATUS[0]}")
                .out,
            "0\n");
}

}  // namespace
}  // namespace headrace::test
