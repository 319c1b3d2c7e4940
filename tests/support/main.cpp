#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The same cases on every run, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=20 max_success=40", /*overwrite=*/0);
  testing::InitGoogleMock(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  return RUN_ALL_TESTS();
}
