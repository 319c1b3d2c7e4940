#include <atomic>

#include "pipeline/results/unfinished_files.hpp"
#include "tests/support/running.hpp"

namespace headrace::test {
namespace {

class LaterWriting : public InScratchFolder {
 protected:
  LaterWriting() { files.start_afresh(); }

  UnfinishedFiles files{"."};
};

TEST_F(LaterWriting, TheSizesCoverAllThatWasQueuedAndNotDiscarded) {
  std::string whole;
  for (int part = 0; part < 300; ++part) {
    for (const char* const name : {"a", "b", "c"})
      files.write_later(name, std::to_string(part), whole.size(), 4000);
    whole += std::to_string(part);
  }
  files.discard("c");
  EXPECT_THAT(files.sizes(), testing::ElementsAre(testing::Pair("a", whole.size()),
                                                  testing::Pair("b", whole.size())));
  EXPECT_EQ(read_file(files.folder() / "b"), whole);
}

TEST_F(LaterWriting, NoCheckpointCanFollowAFailedWrite) {
  std::filesystem::create_directory(files.folder() / "a");
  files.write_later("a", "lost", 0, 4000);
  for (int time = 0; time < 2; ++time)
    EXPECT_THAT([&] { files.write_next_state([](TextSink&) {}); }, fails_with("cannot write ./a"));
  EXPECT_THAT([&] { files.write_later("b", "more", 0, 4000); }, fails_with("cannot write ./a"));
}

TEST(LaterWrites, ACallWaitsWhileTheQueueHoldsTooMuch) {
  LaterWrites writes;
  std::atomic<int> written = 0;
  for (int posted = 0; posted < 20; ++posted) {
    writes.post(std::to_string(posted), 1000, 2000, [&written] {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ++written;
    });
    EXPECT_LE(posted - written, 1);
  }
  writes.wait();
  EXPECT_EQ(written, 20);
}

}  // namespace
}  // namespace headrace::test
