// The fake GPU takes the kernels' steps on the CPU. The library Snappy is the reference.
#include <snappy.h>

#include <optional>

#include "kernels/snappy/snappy.hpp"
#include "tests/support/fake_device.hpp"
#include "tests/support/running.hpp"
#include "tests/support/wordy_text.hpp"

namespace headrace::test {
namespace {

using namespace std::string_literals;

std::string length_of(std::size_t size) {
  std::string bytes;
  for (; size >= 128; size /= 128) bytes += static_cast<char>(128 + (size % 128));
  return bytes + static_cast<char>(size);
}

std::string tags_of(const std::string& text) {
  std::string stream;
  ::snappy::Compress(text.data(), text.size(), &stream);
  return stream.substr(length_of(text.size()).size());
}

std::optional<std::string> by_the_library(const std::string& tags, std::size_t size) {
  const std::string stream = length_of(size) + tags;
  std::string text;
  if (!::snappy::Uncompress(stream.data(), stream.size(), &text)) return std::nullopt;
  return text;
}

std::string noise(std::mt19937& random, std::size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

class SnappyKernel : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    FakeGpu::reset();
    if (GetParam() == "cuda") {
      SKIP_WITHOUT_GPU();
    }
    device_ = GetParam() == "cuda" ? Registry().open_device(0) : open_fake_device(0);
    stream_ = device_->make_stream();
  }

  /// Each buffer is an allocation of just its size, so that a sanitizer sees any stray access.
  std::optional<std::string> by_the_device(const std::string& tags, std::size_t size) {
    const std::size_t scratch_size = kernels::snappy::scratch_for(tags.size());
    const Block pinned = device_->allocate_pinned(tags.size() + size + 1);
    const Block input = device_->allocate(tags.size());
    const Block output = device_->allocate(size + 1);
    const Block scratch = device_->allocate(scratch_size);
    std::ranges::copy(tags, pinned.get());
    stream_->upload({pinned.get(), tags.size()}, {input.get(), tags.size()});
    stream_->decompress_snappy({input.get(), tags.size()}, {output.get(), size + 1},
                               {scratch.get(), scratch_size});
    stream_->download(Bytes(output.get(), size + 1), Buffer(pinned.get(), size + 1));
    stream_->mark();
    stream_->wait();
    if (pinned.get()[size] != 0) return std::nullopt;
    return std::string(as_string({pinned.get(), size}));
  }

  bool gives_back(const std::string& text) {
    return by_the_device(tags_of(text), text.size()) == text;
  }

  std::mt19937 random{7};

 private:
  std::unique_ptr<Device> device_;
  std::unique_ptr<DeviceStream> stream_;
};

TEST_P(SnappyKernel, GivesBackTextOfAnySize) {
  for (const std::size_t size : {1, 127, 1024, 16'385, 65'535, 65'536, 65'537, 1'200'000})
    EXPECT_TRUE(gives_back(wordy_text(random, size))) << size;
}

TEST_P(SnappyKernel, GivesBackRunsAndLongLiterals) {
  EXPECT_TRUE(gives_back(std::string(70'000, 'a')));
  EXPECT_TRUE(gives_back(noise(random, 70'000)));
  std::string mixed;
  for (const std::size_t size : {61, 300, 5000, 40'000})
    mixed += wordy_text(random, 30'000) + noise(random, size) + std::string(size, ' ');
  EXPECT_TRUE(gives_back(mixed));
}

TEST_P(SnappyKernel, ReadsTheTagsThatTheLibraryNeverWrites) {
  const std::string literals = "\xF8\x01\0\0ab"s + "\xFC\0\0\0\0c"s;
  const std::string far_copy = "\x13\x03\0\0\0"s;
  ASSERT_EQ(by_the_library(literals + far_copy, 8), "abcabcab");
  EXPECT_EQ(by_the_device(literals + far_copy, 8), "abcabcab");
}

TEST_P(SnappyKernel, RefusesACopyFromAnotherSection) {
  const std::string tags = tags_of(wordy_text(random, 65'536)) + "\x01\x04";
  ASSERT_TRUE(by_the_library(tags, 65'540));
  EXPECT_FALSE(by_the_device(tags, 65'540));
}

TEST_P(SnappyKernel, RefusesEachKindOfDamage) {
  for (const std::string& tags :
       {"\0a\x01\0"s, "\0a\x01\x02"s, "\x01\x01\0a"s, "\0a\x0F\x01\0\x01\0"s, "\0a\x01"s,
        "\x10ghij"s, "\x0Cghij"s, "\x14ghijkl"s, "\xFC\xFF\xFF\xFF\xFFghijk"s})
    EXPECT_FALSE(by_the_device(tags, 5)) << testing::PrintToString(tags);
}

TEST_P(SnappyKernel, AgreesWithTheLibraryOnDamagedStreams) {
  const std::string text = wordy_text(random, 70'000);
  const std::string sound = tags_of(text);
  int accepted = 0;
  constexpr int trials = 60;
  for (int trial = 0; trial < trials; ++trial) {
    std::string tags = sound;
    const std::size_t size = trial % 3 == 0 ? 1 + (random() % 3000) : 1;
    tags.replace(random() % tags.size(), size, noise(random, size));
    const std::optional<std::string> found = by_the_device(tags, text.size());
    EXPECT_TRUE(!found || found == by_the_library(tags, text.size())) << trial;
    accepted += found ? 1 : 0;
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, trials);
}

INSTANTIATE_TEST_SUITE_P(On, SnappyKernel, testing::Values("fake", "cuda"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace headrace::test
