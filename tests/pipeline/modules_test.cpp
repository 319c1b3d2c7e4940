#include "tests/support/running.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Modules = InScratchFolder;

TEST_F(Modules, ARunLoadsOnlyTheFamiliesThatItUses) {
  const std::string loaded = shell("LD_DEBUG=files headrace run word_count").err;
  EXPECT_THAT(loaded, HasSubstr("headrace/text.so"));
  EXPECT_THAT(loaded, Not(HasSubstr("headrace/bytes.so")));
  EXPECT_THAT(loaded, Not(HasSubstr("cuda.so")));
  EXPECT_THAT(loaded, Not(HasSubstr("libhwy")));
}

}  // namespace
}  // namespace headrace::test
