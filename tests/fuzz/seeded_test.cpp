// A short run of each fuzz target, with the same mutations every time, and on what the fuzzers
// found.
#include <random>

#include "tests/fuzz/targets.hpp"
#include "tests/support/running.hpp"
#include "tests/support/stored_jobs.hpp"

namespace headrace::test {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  const std::string_view telling("\0\1\2\x7F\xFF 09-:,[{*&\n", 16);
  for (auto left = 1 + (random() % 3); left > 0 && !bytes.empty(); --left) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 8) {
      case 0:
        bytes.erase(at, random() % 9);
        break;
      case 1:
        bytes.insert(at, bytes.substr(random() % bytes.size(), random() % 9));
        break;
      case 2:
        bytes[at] = static_cast<char>(random());
        break;
      default:
        bytes[at] = telling[random() % telling.size()];
    }
  }
  return bytes;
}

class Fuzzed : public InScratchFolder, public testing::WithParamInterface<std::string> {
 protected:
  Fuzzed() { lay_out_jobs(); }

  const FuzzTarget* target = &fuzz_targets().at(GetParam());
};

// Mutations of a seed that is refused at once would reach nothing.
TEST_P(Fuzzed, EverySeedIsTaken) {
  const std::vector<std::string> seeds = target->seeds();
  for (std::size_t i = 0; i < seeds.size(); ++i) EXPECT_TRUE(target->feed(registry, seeds[i])) << i;
}

TEST_P(Fuzzed, SeedsAreTakenOrRefused) {
  std::mt19937 random(1);
  const std::vector<std::string> seeds = target->seeds();
  for (std::size_t round = 0; round < 300; ++round) {
    const std::string bytes = mutated(seeds[round % seeds.size()], random);
    ASSERT_NO_THROW(target->feed(registry, bytes)) << testing::PrintToString(bytes);
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Fuzzed, testing::Values("config", "npy", "y4m", "state"),
                         [](const auto& each) { return each.param; });

TEST_F(InScratchFolder, WhatTheFuzzersFoundStaysMended) {
  lay_out_jobs();
  for (const auto& entry : std::filesystem::directory_iterator(fixtures_folder() / "found")) {
    const std::string name = entry.path().filename();
    EXPECT_NO_THROW(
        fuzz_targets().at(name.substr(0, name.find('-'))).feed(registry, read_file(entry.path())))
        << name;
  }
}

}  // namespace
}  // namespace headrace::test
