#include "headrace/module/module.hpp"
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

TEST_F(Modules, NoLibraryIsTakenFromTheWorkingDirectory) {
  const Ended run =
      shell("touch libstdc++.so.6 libicuuc.so.{72,74} && headrace run word_frequency");
  EXPECT_EQ(run.code, 0) << run.err;
}

// A script that copies the module stands in for the compiler.
TEST_F(Modules, AMissingOneIsBuiltOnceIfTheFolderCanBuild) {
  ASSERT_EQ(shell(R"sh(build=$(dirname "$(command -v headrace)")/.. && mkdir -p bin lib/headrace &&
    cp "$build/bin/headrace" bin && cp "$build"/lib/libheadrace.so.* lib &&
    cp "$build/lib/headrace/modules.index" lib/headrace && cp "$build/lib/headrace/text.so" .)sh")
                .code,
            0);
  write_file("c.yaml", "{source: {type: text}, stages: {n: {type: word_count}}}");
  const auto run = [] { return shell("echo a b | bin/headrace run c.yaml - --json"); };
  const auto build_with = [](const std::string& script) {
    std::filesystem::permissions(write_file("lib/headrace/build_module", "#!/bin/sh\n" + script),
                                 std::filesystem::perms::owner_all);
  };
  EXPECT_THAT(run().err, HasSubstr("cannot load"));
  build_with("exit 1");
  EXPECT_THAT(run().err, HasSubstr(R"(cannot build the module "text")"));
  build_with("echo $* >>log; cp text.so lib/headrace");
  for (int time = 0; time < 2; ++time) EXPECT_THAT(run().out, HasSubstr(R"("words":2)"));
  EXPECT_EQ(read_file("log"), "text\n");
}

// The digest leaves out comments and white space.
TEST(ModuleInterface, TheHeadersAreThoseRecordedForItsVersion) {
  const std::string recorded = "version 2, digest 348cc76959fdc564";
  const Ended digest = shell("cd '" + (project_folder() / "include/headrace").string() + R"(' &&
    find . -name '*.hpp' | LC_ALL=C sort | xargs sed -E 's://.*::; s:/\*[^*]*\*/::g; s:\\$::' |
    tr -d ' \n' | sha256sum)");
  ASSERT_EQ(digest.err, "");
  const std::string found = "version " + std::to_string(module_interface_version) + ", digest " +
                            digest.out.substr(0, 16);
  EXPECT_EQ(found, recorded)
      << "The code in include/headrace/ has changed. If a layout or a signature is no longer that "
         "of the last release, raise module_interface_version in module/module.hpp and run this "
         "again. In any case, set `recorded` in tests/pipeline/config/modules_test.cpp to \""
      << found << "\".";
}

}  // namespace
}  // namespace headrace::test
