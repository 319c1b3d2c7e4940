// HEADRACE_FUZZ=TARGET headrace_fuzz CORPUS [FLAG...]. It puts the target's seeds into the folder
// CORPUS. Give all paths in full, since it works in a folder of its own.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"
#include "tests/support/folder.hpp"
#include "tests/support/stored_jobs.hpp"

namespace headrace::test {
namespace {

const FuzzTarget& chosen_target() {
  const char* const name = std::getenv("HEADRACE_FUZZ");
  return fuzz_targets().at(name != nullptr ? name : "config");
}

}  // namespace

// NOLINTBEGIN(*-naming, *-non-const-parameter): libFuzzer's names and types.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  static const ScratchFolder folder;
  lay_out_jobs();
  const std::string corpus = *count > 1 ? (*words)[1] : "";
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : chosen_target().seeds())
    write_file(corpus + "/seed-" + std::to_string(number++), seed);
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

// Nearly any change of length spoils all of a state behind it, so most mutations stay in place.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t most, unsigned seed) {
  constexpr std::size_t window = 8;
  if (size <= window || seed % 4 == 0) return LLVMFuzzerMutate(bytes, size, most);
  LLVMFuzzerMutate(bytes + (seed / 4 % (size - window)), window, window);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static Registry registry;
  chosen_target().feed(registry, std::string(bytes, bytes + size));
  return 0;
}
// NOLINTEND(*-naming, *-non-const-parameter)

}  // namespace headrace::test

extern "C" int fsync(int /*file*/) { return 0; }
