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

TEST_F(Modules, ALibraryThatIsNoModuleOfThisVersionIsRefused) {
  EXPECT_THAT([&] { registry.load(library_folder() / "libheadrace.so"); },
              fails_with("is not a Headrace module"));
  EXPECT_THAT([&] { registry.load(library_folder() / "libtest_future_module.so"); },
              fails_with("was built for module interface"));
  EXPECT_THAT([&] { registry.load("./none.so"); }, fails_with("cannot load ./none.so"));
}

}  // namespace
}  // namespace headrace::test
