// headrace_fuzz TARGET CORPUS [FLAG...]. It puts the target's seeds into the folder CORPUS. Give
// all paths in full, since it works in a folder of its own.
#include <cstdint>
#include <cstdio>
#include <span>

#include "tests/fuzz/targets.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/stored_jobs.hpp"

// NOLINTNEXTLINE(*-naming)
extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*feed)(const std::uint8_t*, std::size_t));

extern "C" int fsync(int /*file*/) { return 0; }

int main(int argc, char** argv) {
  using namespace headrace::test;
  if (argc < 3 || !fuzz_targets().contains(argv[1])) {
    static_cast<void>(
        std::fputs("usage: headrace_fuzz config|npy|y4m|state CORPUS [FLAG...]\n", stderr));
    return 2;
  }
  static const FuzzTarget& target = fuzz_targets().at(argv[1]);
  static const ScratchFolder folder;
  static headrace::Registry registry;
  lay_out_jobs();
  int number = 0;
  for (const std::string& seed :
       std::filesystem::is_directory(argv[2]) ? target.seeds() : std::vector<std::string>())
    write_file(argv[2] + ("/seed-" + std::to_string(number++)), seed);
  argv[1] = argv[0];
  --argc;
  ++argv;
  return LLVMFuzzerRunDriver(&argc, &argv, [](const std::uint8_t* bytes, std::size_t size) {
    target.feed(registry, std::string(bytes, bytes + size));
    return 0;
  });
}
