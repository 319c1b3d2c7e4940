#include "pipeline/system/child_process.hpp"

#include <gtest/gtest.h>

#include <csignal>
#include <system_error>

namespace headrace::test {
namespace {

TEST(AChildProcess, GivesItsExitCodeOrCannotBeStarted) {
  EXPECT_EQ(run_to_its_end({"/bin/sh", {"sh", "-c", "exit 7"}}).code, 7);
  EXPECT_THROW(run_to_its_end({"/no/such/program", {"program"}}), std::system_error);
}

TEST(AChildProcess, IsEndedByAStopThatCameBeforeItsStart) {
  const ChildEnding ending = run_to_its_end(
      {.program = "/bin/sleep", .words = {"sleep", "20"}, .starts_others = true, .is_stopped = [] {
         return true;
       }});
  EXPECT_EQ(ending.code, 128 + SIGTERM);
}

}  // namespace
}  // namespace headrace::test
