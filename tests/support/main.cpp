#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/fake_device.hpp"

// The tests save thousands of checkpoints, and cannot cut the power. Those in faults_test.cpp see
// the program's real calls.
extern "C" int fsync(int /*file*/) { return 0; }
extern "C" int syncfs(int /*file*/) noexcept { return 0; }

namespace {

/// A test may leave the fake GPU broken, and the next may run in the same process.
class FreshFakeGpu final : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override { headrace::test::FakeGpu::reset(); }
};

}  // namespace

int main(int argc, char** argv) {
  // The same cases on every run, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=20 max_success=40", /*overwrite=*/0);
  testing::InitGoogleMock(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::UnitTest::GetInstance()->listeners().Append(new FreshFakeGpu);
  return RUN_ALL_TESTS();
}
