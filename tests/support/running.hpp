// Runs pipelines inside the test's own process, in a ScratchFolder.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "pipeline/error.hpp"
#include "pipeline/run.hpp"
#include "tests/support/folder.hpp"

namespace headrace {

void PrintTo(const Value& value, std::ostream* out);  // NOLINT(*-naming): GoogleTest's name.

namespace test {

/// Keys of `run`, with their values as typed.
using Settings = std::map<std::string, std::string>;

struct Pipeline {
  /// The YAML of `source` and of `stages`.
  std::string source;
  std::string stages;
  std::vector<std::string> inputs;
  /// Gives the run an output folder, without which it keeps only the start of a table.
  bool keeps_tables = false;
};

Config load(Registry& registry, const Pipeline& pipeline, const Settings& settings = {});
Result run_with(Registry& registry, const Pipeline& pipeline, const Settings& settings = {},
                const RunControl& control = {});

/// For RunControl: at random, the CPU alone, the GPUs alone, or both.
std::function<Shares()> fickle_shares(unsigned seed);

/// Adds an output folder, and a checkpoint whenever something has been counted.
Settings saving(Settings settings);

/// Stops the run as soon as something has been counted. Returns false if it ended first.
bool stop_early(const Config& config, Registry& registry, Result* result = nullptr);

struct Resumed {
  Result result;
  int pauses = 0;
};

/// Stops the run whenever something has been counted, saves it, and goes on in a new run with the
/// next of `settings`, in a circle.
Resumed run_with_pauses(Registry& registry, const Pipeline& pipeline,
                        const std::vector<Settings>& settings);

/// Runs each shard into shards/I, and merges them into out.
Result run_in_shards(Registry& registry, const Pipeline& pipeline, int count,
                     Settings settings = {});

/// The least --memory with which the pipeline is not refused, to the next 64 KiB. It has one job.
std::string smallest_budget(Registry& registry, const Pipeline& pipeline, Settings settings);

/// A stage's values, and each of its tables as a list of rows under "table NAME".
Value everything_in(const StageResult& stage);
Value values_of(const Result& result, const std::string& stage);

/// "ok", or the status and the error.
std::vector<std::string> outcomes_of(const Result& result);

/// Every line of the UsageError that `action` throws; none if it throws nothing.
std::vector<std::string> refusals_of(const std::function<void()>& action);

/// Matches a function that fails a run, with `part` in the message.
inline auto fails_with(const std::string& part) {
  return testing::ThrowsMessage<std::exception>(testing::HasSubstr(part));
}

/// Why no real GPU can be used, or "". Under HEADRACE_REQUIRE_GPU=1 a reason also fails the test.
std::string why_no_gpu();

class InScratchFolder : public testing::Test {
 protected:
  ScratchFolder folder;
  Registry registry;
};

}  // namespace test
}  // namespace headrace

#define SKIP_WITHOUT_GPU() \
  if (const std::string why = ::headrace::test::why_no_gpu(); !why.empty()) GTEST_SKIP() << why
