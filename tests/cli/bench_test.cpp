#include <nlohmann/json.hpp>

#include "tests/support/running.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using Bench = InScratchFolder;

TEST_F(Bench, TimesEachDeviceAndSettingAndComparesResultsAndOutputs) {
  const Ended ended = shell(
      "headrace bench vector_add --set 'source={type: random, kind: rows, size: 40KB}' --set "
      "stages.sum.with=random"
      " --sweep threads=1,2 --sweep stages.sum.with=1 --runs 2 --json --out kept --temp .");
  ASSERT_EQ(ended.code, 0) << ended.err;
  const json found = json::parse(ended.out);
  EXPECT_EQ(found["rows"].size(), why_no_gpu().empty() ? 6U : 4U);
  EXPECT_EQ(found["rows"].back()["device"], "auto");
  EXPECT_EQ(found["rows"].back()["settings"], "threads=2 stages.sum.with=1");
  EXPECT_EQ(found["rows"][0]["speed_up"], 1);
  EXPECT_GT(found["overlap"]["cpu"], 0);
  EXPECT_EQ(found["limits"][0]["name"], "reading memory");
  EXPECT_EQ(found["version"], version());
  EXPECT_THAT(found["date"].get<std::string>(), testing::MatchesRegex("20..-..-..T..:..:..Z"));
  EXPECT_EQ(found["rows"][0]["runs"].size(), 2U);
  EXPECT_GT(found["rows"][0]["runs"][1]["cpu_seconds"], 0);
  EXPECT_GT(found["rows"][0]["rows_a_second"], 0);
  EXPECT_THAT(found["compared"].dump(), HasSubstr("output of sum"));
  EXPECT_THAT(found["compared"].dump(), HasSubstr("result/rows.npy"));
  EXPECT_EQ(found["agree"], true);
  EXPECT_EQ(read_file("kept/bench.json"), ended.out);
  EXPECT_THAT(tree_of("."),
              ElementsAre("kept", "kept/bench.csv", "kept/bench.json", "kept/bench.png"));
}

TEST_F(Bench, ExitsOneIfTheDevicesDisagree) {
  // Each read of this file gives another text.
  const Ended ended = shell("headrace bench word_frequency /proc/sys/kernel/random/uuid --runs 1");
  EXPECT_EQ(ended.code, 1);
  EXPECT_THAT(ended.out, HasSubstr("words/top, column word DISAGREES"));
  EXPECT_THAT(ended.err, HasSubstr("the devices disagree"));
}

TEST_F(Bench, ExitsOneOnASlowdownAgainstABaselineOfTheSameJob) {
  write_file("a.txt", "one two");
  const std::string command = "headrace bench word_count a.txt --device cpu --runs 1 --cold ";
  json baseline = json::parse(shell(command + "--json").out);
  for (const auto& [seconds, code] : {std::pair(100.0, 0), {-1.0, 1}}) {
    baseline["rows"][0]["seconds"] = baseline["rows"][0]["high"] = seconds;
    const Ended ended = shell(command + "--baseline " + write_file("b.json", baseline.dump()));
    EXPECT_EQ(ended.code, code);
    EXPECT_EQ(ended.err.find("slower: cpu takes") != std::string::npos, code == 1);
    EXPECT_EQ(ended.err.find("no row is slower") != std::string::npos, code == 0);
  }
  EXPECT_THAT(shell(command + "--threads 1 --baseline b.json").err,
              HasSubstr("other settings: none"));
  baseline["rows"][0].erase("high");  // The files of 0.1.0 have none.
  baseline["cores"] = 4096;
  EXPECT_THAT(shell(command + "--baseline " + write_file("b.json", baseline.dump())).err,
              HasSubstr("from another processor or number of cores"));
  write_file("a.txt", "one two three");
  EXPECT_THAT(shell(command + "--baseline b.json").err,
              HasSubstr("run the same, or make a new one"));
}

TEST_F(Bench, TimesOtherProgramsInTurnsAndCountsInTheJobsOwnUnits) {
  write_file("a.txt", "one two\nthree\n");
  const std::string command =
      "headrace bench document_stats.yaml a.txt --device cpu --time-limit 0 ";
  write_file("document_stats.yaml", "{source: {type: text}, stages: {s: {type: document_stats}}}");
  const Ended ended =
      shell(command + "--json --out kept --against 'printf a >>log' --against 'printf b >>log'");
  ASSERT_EQ(ended.code, 0) << ended.err;
  EXPECT_THAT(read_file("log"), testing::MatchesRegex("(ab|ba){4}"));
  EXPECT_THAT(read_file("kept/bench.csv"), HasSubstr("\nother,printf b >>log,0."));
  const json found = json::parse(ended.out);
  EXPECT_EQ(found["against"][1]["command"], "printf b >>log");
  EXPECT_EQ(found["against"][1]["runs"].size(), 3U);
  EXPECT_TRUE(found["against"][1]["differs"].is_null());
  const json& row = found["rows"][0];
  EXPECT_DOUBLE_EQ(row["documents_a_second"].get<double>() * row["seconds"].get<double>(), 2);
  EXPECT_THAT(ended.err, HasSubstr("3 runs are too few for an interval of 99%"));
  EXPECT_THAT(shell(command + "--against 'echo no good >&2; exit 5'").err,
              HasSubstr("exited with 5: no good"));
  EXPECT_THAT(shell(command + "--against 'false | wc'").err, testing::EndsWith("exited with 1\n"));
}

TEST_F(Bench, ClaimsNothingFromOneShortRun) {
  write_file("a.txt", "one two");
  const Ended ended =
      shell("trap '' CHLD; exec headrace bench word_count a.txt --device cpu --runs 1 --out kept");
  EXPECT_EQ(ended.code, 0) << ended.err;
  EXPECT_THAT(ended.out, testing::Not(HasSubstr("times as fast")));
  EXPECT_THAT(ended.err, HasSubstr("one run says nothing"));
  EXPECT_TRUE(json::parse(read_file("kept/bench.json"))["rows"][0]["high"].is_null());
}

// The loop is no child that the benchmark has waited for, so it counts as other work.
TEST_F(Bench, SaysThatTheMachineIsBusy) {
  write_file("a.txt", "one two");
  const Ended ended = shell(
      "while :; do :; done & headrace bench word_count a.txt --device cpu --runs 2 --against "
      "'sleep "
      "0.3'; kill $!");
  EXPECT_THAT(ended.err, HasSubstr("the machine is busy"));
}

TEST_F(Bench, DoesNotRepeatTheInputsOfAJobThatDropsDuplicates) {
  const Ended ended = shell(
      R"(echo '{"text": "one", "more": "passed over"}' | gzip >a.jsonl.gz
         echo '{source: {type: jsonl, paths: [a.jsonl.gz]}, stages: {u: {type: dedup}}}' >job.yaml
         headrace bench job.yaml --device cpu --runs 1)");
  EXPECT_THAT(ended.out,
              testing::ContainsRegex("^job on [0-9]+ bytes in 1 file, or 4 bytes decoded\n"));
}

TEST_F(Bench, SaysThatInputsAreBad) {
  write_file("a.txt", "one two");
  write_file("b.gz", "\x1F\x8B\x08 is cut short");
  EXPECT_EQ(shell("headrace bench word_count a.txt b.gz --device cpu --runs 1 --cold").code, 3);
  EXPECT_EQ(shell("headrace bench word_count b.gz").code, 1);
}

TEST_F(Bench, AWrongCallExitsTwoBeforeAnyTiming) {
  write_file("a.txt", "one two");
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"a.txt --sweep threads", "takes KEY=VALUES"},
           {"a.txt --sweep threads=1,x", "must be a whole number"},
           {"a.txt --sweep thraeds=1", "did you mean \"threads\""},
           {"a.txt --sweep threads=1 --sweep run.threads=2", "swept twice"},
           {"a.txt --set run.trace=t.json", "writes no trace"},
           {"a.txt --baseline a.txt", "is no baseline"},
           {"--cold", "needs files"},
           {"--against true", "needs an INPUT"},
           {"a.txt --against true --sweep source.repeat=1,2", "leave out source.repeat"},
           {"-", "is a pipe"}}) {
    const Ended ended = shell("headrace bench word_count " + arguments);
    EXPECT_EQ(ended.code, 2) << arguments;
    EXPECT_THAT(ended.err, HasSubstr(message));
    EXPECT_THAT(ended.err, testing::Not(HasSubstr("timing")));
  }
}

}  // namespace
}  // namespace headrace::test
