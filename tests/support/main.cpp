#include <gmock/gmock.h>

#include <cstdlib>

// The tests save thousands of checkpoints, and cannot cut the power. Those in faults_test.cpp see
// the program's real calls.
extern "C" int fsync(int /*file*/) { return 0; }
extern "C" int syncfs(int /*file*/) noexcept { return 0; }

int main(int argc, char** argv) {
  // The same cases on every run, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=20 max_success=40", /*overwrite=*/0);
  testing::InitGoogleMock(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  return RUN_ALL_TESTS();
}
