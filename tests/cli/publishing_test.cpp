// Closing files and moving them in, with the faults of tests/support/fault_shim.cpp.
#include <filesystem>

#include "tests/support/fault_shim.hpp"
#include "tests/support/outputs.hpp"
#include "tests/support/running.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/stored_jobs.hpp"

namespace headrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Publishing : public InScratchFolder {
 protected:
  static void write_corpus(const std::string& path) {
    write_file(path, "{\"text\":\"the wheel turns all day in " + path + "\"}\n");
  }

  /// Spoils each call of that kind in turn, starting from a copy of the folder `start` in `out`.
  /// Returns how many there were.
  static unsigned try_each(const std::string& kind, const std::string& line,
                           const std::function<void(const Ended&)>& check) {
    for (unsigned call = 1;; ++call) {
      copy_folder("start", "out");
      const Ended ended = shell(with_fault(kind, call) + line);
      SCOPED_TRACE(kind + ' ' + std::to_string(call) + ": " + ended.err);
      if (HasFailure() || !fs::remove("fault-happened")) return call - 1;
      check(ended);
    }
  }

  /// Each fault must fail the run with that message, and leave the earlier outputs as they were.
  static unsigned expect_each_to_fail(const std::string& kind, const std::string& line,
                                      const testing::Matcher<std::string>& message) {
    return try_each(kind, line, [&](const Ended& ended) {
      EXPECT_EQ(ended.code, 1);
      EXPECT_THAT(ended.err, message);
      EXPECT_TRUE(same_outputs("out", "start"));
    });
  }

  /// The outputs of `in` in `start` are to be replaced by those that it gives once `change` is
  /// made.
  static void expect_every_kill_to_be_resumed(const std::function<void()>& change,
                                              const std::string& flags) {
    const std::string line = "headrace run clean_corpus in --device cpu " + flags + " --out ";
    fs::remove_all("start");
    fs::remove_all("whole");
    ASSERT_EQ(shell(line + "start").code, 0);
    change();
    ASSERT_EQ(shell(line + "whole").code, 0);
    unsigned in_the_move = 0;
    try_each("kill", line + "out --overwrite", [&](const Ended& /*ended*/) {
      const bool was_moving = !fs::exists("out/result.json");
      in_the_move += was_moving ? 1 : 0;
      const Ended again = shell(line + "out --resume" + (was_moving ? "" : " --overwrite"));
      EXPECT_EQ(again.code, 0) << again.err;
      EXPECT_TRUE(same_outputs("out", "whole"));
    });
    EXPECT_GT(in_the_move, 3U);
  }

  std::string cleaning = "headrace run clean_corpus in --device cpu --out ";
};

TEST_F(Publishing, AFailedCloseOrSyncOfAnyFileFailsTheRun) {
  write_corpus("in/a");
  write_corpus("in/sub/b");
  ASSERT_EQ(shell(cleaning + "start").code, 0);
  // Two outputs, the report, the result, the outcome and the manifest.
  EXPECT_GE(expect_each_to_fail("close", cleaning + "out", HasSubstr("Disk quota exceeded")), 6U);
  EXPECT_GE(expect_each_to_fail("own-sync", cleaning + "out", HasSubstr("Input/output error")), 6U);
  EXPECT_GE(expect_each_to_fail("lose", cleaning + "out", HasSubstr("kept 0 of its")), 6U);
}

TEST_F(Publishing, FilesThatAreClosedToMakeRoomForOthersAreCheckedToo) {
  for (int file = 0; file < 100; ++file) write_corpus("in/" + std::to_string(file));
  for (const auto& [kind, message] :
       std::map<std::string, std::string>{{"close", "out/kept/[0-9]+: Disk quota exceeded"},
                                          {"lose", "kept/[0-9]+ has 0 bytes, though"}}) {
    const Ended ended = shell(with_fault(kind, 1) + cleaning + "out");
    EXPECT_EQ(ended.code, 1);
    EXPECT_THAT(ended.err, testing::ContainsRegex(message));
    EXPECT_FALSE(fs::exists("out"));
  }
  EXPECT_EQ(shell("ulimit -n 64; " + cleaning + "out --threads 2").code, 0);
}

TEST_F(Publishing, AFailedWriteNamesItsFileAndNoOtherStage) {
  write_file("in.txt", std::string(300'000, '\n'));
  write_file("two.yaml",
             "source: {type: text, paths: [in.txt]}\n"
             "stages: {small: {type: write, size: 10KB}, large: {type: write, input: source}}");
  EXPECT_THAT(shell("ulimit -f 100; headrace run two.yaml --out out").err,
              testing::StartsWith("cannot write out/large/in.txt: File too large\n"));
}

TEST_F(Publishing, AFailedCloseFailsAMergeAndATrace) {
  write_file("in/a", read_file(project_folder() / "samples/corpus/mills.jsonl"));
  shell(cleaning + "s0 --shard 0/2; " + cleaning + "s1 --shard 1/2; " + cleaning + "start");
  const auto quota = HasSubstr("Disk quota exceeded");
  EXPECT_GE(expect_each_to_fail("close", "headrace merge s0 s1 --out out", quota), 4U);
  const Ended traced = shell(with_fault("close", 1) + cleaning + "out --trace trace.json");
  EXPECT_EQ(traced.err, "cannot write trace.json: Disk quota exceeded\n");
  EXPECT_EQ(shell("ls").out.find("trace"), std::string::npos);
}

TEST_F(Publishing, AFailedCloseOfStandardOutputFailsTheCommand) {
  write_corpus("in/a");
  const Ended ended = shell(with_fault("stdout", 1) + cleaning + "out --json >printed.json");
  EXPECT_EQ(ended.code, 1);
  EXPECT_THAT(ended.err, HasSubstr("cannot write to standard output: Disk quota exceeded"));
}

TEST_F(Publishing, AShardChecksTheDescriptorThatWroteItsSpill) {
  write_inputs(std::vector<std::string>(3000, "a b\n"));
  const Ended ended = shell(with_fault("own-sync", 2) +
                            "headrace run word_count in --device cpu --shard 0/1 --memory 4MiB "
                            "--chunk-size 16KiB --threads 1 --out out");
  EXPECT_EQ(ended.code, 1);
  EXPECT_THAT(ended.err, HasSubstr("spill.bin: Input/output error"));
}

TEST_F(Publishing, SlowAKillWhileAFileAndAFolderTradePlacesIsResumed) {
  write_corpus("in/a");
  write_corpus("in/sub");
  for (const std::string flags : {"--checkpoint 1e-9", ""}) {
    expect_every_kill_to_be_resumed(
        [] {
          fs::remove("in/sub");
          write_corpus("in/sub/deep/b");
        },
        flags);
    expect_every_kill_to_be_resumed(
        [] {
          fs::remove_all("in/sub");
          write_corpus("in/sub");
        },
        flags);
  }
}

TEST_F(Publishing, WithoutLocksTheFirstRunStillHoldsTheFolder) {
  write_corpus("in/a");
  const std::string line = with_fault("no-locks", 0) + cleaning + "out";
  EXPECT_EQ(shell(line).code, 0);
  EXPECT_EQ(shell(line).code, 0);
  write_file("out/.headrace-lock", "");
  const Ended second = shell(line);
  EXPECT_EQ(second.code, 2);
  EXPECT_THAT(second.err, HasSubstr("give --resume or remove out/.headrace-lock"));
  EXPECT_TRUE(fs::exists("out/.headrace-lock"));
  EXPECT_EQ(shell(line + " --resume").code, 0);
}

}  // namespace
}  // namespace headrace::test
