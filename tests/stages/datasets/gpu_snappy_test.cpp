#include "stages/parquet/time_saved.hpp"
#include "tests/stages/datasets/datasets.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/test_types.hpp"
#include "tests/support/wordy_text.hpp"

namespace headrace::test {
namespace {

class SnappyPages : public OnDatasets {
 protected:
  SnappyPages() {
    add_test_types(registry);
    std::mt19937 random(1);
    write({write_file("a.txt", wordy_text(random, 900'000))},
          "format: parquet, compression: snappy", {{"chunk_size", "300000"}, {"device", "cpu"}});
    file = read_file("out/w/a.parquet");
  }

  Seen read_on(const std::string& device, Settings settings = {}) {
    settings["device"] = device;
    return read({write_file("in.parquet", file)}, "line, text", "", settings);
  }

  std::string file;
  FakeGpu& gpu = FakeGpu::instance();
};

TEST_F(SnappyPages, AGpuGivesTheRowsThatTheCpuGives) {
  const Seen seen = read_on("cuda");
  EXPECT_GE(gpu.snappy_streams, 3);
  EXPECT_THAT(seen.outcomes, testing::ElementsAre("ok"));
  EXPECT_TRUE(seen.rows == read_on("cpu").rows);
}

TEST_F(SnappyPages, ADamagedPageCostsTheSameRowsWithTheSameMessage) {
  file.replace(file.size() / 2, 1000, 1000, '\xFF');
  const Seen seen = read_on("cuda");
  EXPECT_GE(gpu.snappy_streams, 2);
  EXPECT_THAT(seen.outcomes, testing::ElementsAre(testing::HasSubstr("lost the rows")));
  const Seen on_the_cpu = read_on("cpu");
  EXPECT_EQ(seen.outcomes, on_the_cpu.outcomes);
  EXPECT_TRUE(seen.rows == on_the_cpu.rows);
}

TEST_F(SnappyPages, TheCpuDoesTheWorkWhereMemoryIsShort) {
  for (const auto& [limit, size] : Settings{{"memory", "16MiB"}, {"gpu_memory", "4MiB"}}) {
    EXPECT_THAT(read_on("cuda", {{limit, size}}).outcomes, testing::ElementsAre("ok"));
    EXPECT_EQ(gpu.snappy_streams, 0) << limit;
  }
}

TEST_F(SnappyPages, AGpuThatBreaksIsNeverTakenForDamageInTheFile) {
  const Settings one_thread{{"threads", "1"}};
  const std::string rows = read_on("cuda", one_thread).rows;
  const int operations = gpu.operations;
  int failures = 0;
  for (int failing = 0; failing < operations; failing += 3) {
    FakeGpu::reset().failing_operation = failing;
    try {
      const Seen seen = read_on("cuda", one_thread);
      EXPECT_THAT(seen.outcomes, testing::ElementsAre("ok")) << failing;
      EXPECT_TRUE(seen.rows == rows) << failing;
    } catch (const std::runtime_error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("the fake GPU broke"));
      ++failures;
    }
  }
  EXPECT_GT(failures, 0);
}

/// Of 1,000 pages that each take the CPU 5 ms, returns how many go to the GPU.
int pages_on_the_gpu(tabular::TimeSaved& saved, double gpu_seconds, bool is_done = true) {
  int pages = 0;
  for (int page = 0; page < 1000; ++page) {
    const double stake = saved.allows_the_gpu() ? saved.take_stake(1 << 20) : 0;
    if (stake > 0) saved.settle(stake, gpu_seconds, is_done);
    if (stake == 0 || !is_done) saved.add_cpu_page(1 << 20, 0.005);
    pages += stake > 0 ? 1 : 0;
  }
  return pages;
}

TEST(TimeSaved, ThePagesGoToWhicheverIsFasterAtTheTime) {
  tabular::TimeSaved saved;
  EXPECT_EQ(pages_on_the_gpu(saved, 0.001), 999);
  EXPECT_LT(pages_on_the_gpu(saved, 0.05), 50);
  EXPECT_THAT(pages_on_the_gpu(saved, 0.05), testing::AllOf(testing::Gt(0), testing::Lt(15)));
  EXPECT_GT(pages_on_the_gpu(saved, 0.001), 890);
}

TEST(TimeSaved, AGpuThatRefusesThePagesGetsFew) {
  tabular::TimeSaved saved;
  EXPECT_LT(pages_on_the_gpu(saved, 0.002, /*is_done=*/false), 100);
}

}  // namespace
}  // namespace headrace::test
