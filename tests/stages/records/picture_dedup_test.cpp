// `dedup` with `near`, on pictures and on shots.
#include <numeric>

#include "stages/records/duplicates/pictures/matcher.hpp"
#include "tests/stages/video/footage.hpp"
#include "tests/support/looks.hpp"
#include "tests/support/outputs.hpp"

namespace headrace::test {
namespace {

using kernels::PictureHash;
using testing::ElementsAre;
using testing::HasSubstr;

PictureHash with_flips(PictureHash hash, int flips, std::mt19937_64& random) {
  std::array<int, 256> bits{};
  std::iota(bits.begin(), bits.end(), 0);
  std::ranges::shuffle(bits, random);
  for (const int bit : std::span(bits).first(flips))
    hash[bit / 64] ^= std::uint64_t{1} << (bit % 64);
  return hash;
}

TEST(PictureIndex, FindsEveryPairWithin31BitsAndNoOther) {
  constexpr std::uint32_t pairs = 20'000;
  std::mt19937_64 random(1);
  duplicates::HashBlock block;
  for (std::uint32_t pair = 0; pair < pairs; ++pair) {
    const PictureHash first{random(), random(), random(), random()};
    const PictureHash second = with_flips(first, std::array{31, 32, 31, 0}[pair % 4], random);
    block.add(2 * pair, {reinterpret_cast<const char*>(&first), sizeof first});
    block.add((2 * pair) + 1, {reinterpret_cast<const char*>(&second), sizeof second});
  }
  duplicates::Matcher matcher(std::size_t{2} * pairs);
  matcher.match(block, 2, [] {});
  for (std::uint32_t pair = 0; pair < pairs; ++pair) {
    ASSERT_EQ(matcher.group_of(2 * pair), 2 * pair);
    ASSERT_EQ(matcher.group_of((2 * pair) + 1), (2 * pair) + (pair % 4 == 1 ? 1 : 0));
  }
}

class PictureDedup : public OnEachDevice {
 protected:
  static void save(const std::string& path, const GrayPicture& gray) {
    write_file(path, fmt::format("P5 {} {} 255\n{}", gray.width, gray.height, gray.pixels));
  }

  /// Each number is a seed for half a second of one picture.
  static void film(const std::string& path, const std::vector<unsigned>& seeds,
                   const std::string& options = "") {
    std::string frames;
    for (const unsigned seed : seeds) frames += blobs(seed, 192, 144).pixels;
    write_file("frames.raw", frames);
    ffmpeg("-f rawvideo -pix_fmt gray -s 192x144 -r 2 -i frames.raw -r 10 " + h264 + options + ' ' +
           path);
  }

  static Recipe on_photos(const std::string& options, const std::string& folder = "in") {
    return {"{type: images}",
            "{u: {type: dedup, method: near, " + options + "}, t: {type: table, columns: path}}",
            {folder},
            true};
  }
};
HEADRACE_ON_EACH_DEVICE(PictureDedup);

TEST_P(PictureDedup, FindsACopyWithOtherBordersSizeOrCompression) {
  save("in/a.pgm", blobs(1, 300, 200));
  save("in/b.pgm", blobs(2, 300, 200));
  ffmpeg("-i in/a.pgm -vf scale=120:80,pad=200:200:30:40 -q:v 12 in/c.jpg");
  ffmpeg("-i in/a.pgm -vf scale=640:480 in/d.png");
  for (const char* const name : {"in/e.pgm", "in/f.pgm"})
    save(name, {10, 10, std::string(100, 'x')});
  const Outcome result = run_here(on_photos("prefer: width"), {{"out", "first"}});
  EXPECT_THAT(rows_shown(result, "t"), ElementsAre("in/b.pgm", "in/d.png", "in/e.pgm", "in/f.pgm"));
  EXPECT_THAT(rows_shown(result, "u", "duplicates"),
              ElementsAre(testing::StartsWith("in/a.pgm 0 in/d.png 3 "),
                          testing::StartsWith("in/c.jpg 2 in/d.png 3 0.9")));
  EXPECT_THAT(result.stages.at(0).report.notes,
              ElementsAre(HasSubstr("kept 2 of the records without comparing them")));

  save("new/g.pgm", blobs(2, 90, 90));
  save("new/h.pgm", blobs(3, 90, 90));
  EXPECT_THAT(rows_shown(run_here(on_photos("against: first/u", "new")), "t"),
              ElementsAre("new/h.pgm"));
}

TEST_P(PictureDedup, KeepsTheBestCopyOfAShotAndNeverAMerePartOfOne) {
  film("a.mp4", {1, 2, 3, 4, 5, 6, 7, 8});
  film("b.mp4", {1, 2, 3, 4, 5, 6, 7, 8}, "-vf scale=256:160,pad=256:200:0:20 -crf 30");
  film("c.mp4", {2, 3, 4, 5}, "-vf scale=384:288");
  film("d.mp4", {1, 2, 3, 4, 15, 16, 17, 18});
  const Recipe job = on_video(
      "s: {type: shots, threshold: 999}, u: {type: dedup, method: near, prefer: width}, t: {type: "
      "table, columns: path}",
      {"a.mp4", "b.mp4", "c.mp4", "d.mp4"});
  const Outcome result = run_here(job, {{"out", "whole"}});
  EXPECT_THAT(rows_shown(result, "t"), ElementsAre("b.mp4", "d.mp4"));
  EXPECT_THAT(rows_shown(result, "u", "duplicates"),
              ElementsAre("a.mp4 0 b.mp4 0 1", "c.mp4 0 b.mp4 0 1"));
  run_in_shards(registry, job, 3, {{"device", GetParam()}});
  EXPECT_TRUE(same_outputs("out", "whole"));
}

TEST_P(PictureDedup, KeepsEveryPartOfAPanAndOfAStillShot) {
  save("wide.pgm", blobs(1, 640, 144));
  save("still.pgm", blobs(2, 192, 144));
  ffmpeg("-loop 1 -r 25 -i wide.pgm -t 6 -vf crop=192:144:n:0 " + h264 + "pan.mp4");
  ffmpeg("-loop 1 -r 25 -i still.pgm -t 6 " + h264 + "still.mp4");
  const Outcome result =
      run_here(on_video("s: {type: shots, max_length: 1s}, u: {type: dedup, method: near}",
                        {"pan.mp4", "still.mp4"}));
  EXPECT_EQ(values_of(result, "u")["kept"], 12);
}

using ManyPictures = InScratchFolder;

TEST_F(ManyPictures, SlowGiveOneResultIfTheirHashesDoNotFitInMemory) {
  constexpr unsigned frames = 20'000;
  std::string all;
  for (unsigned frame = 0; frame < frames; ++frame)
    all += blobs(frame % 19'000, sample_width, sample_height).pixels;
  const Recipe job =
      on_video("u: {type: dedup, method: near, prefer: frame}", {write_file("a.y4m", as_y4m(all))});
  const Outcome result = run_with(registry, job, {{"out", "whole"}});
  EXPECT_EQ(values_of(result, "u")["kept"], 19'000);
  run_with(registry, job, {{"memory", "4MiB"}, {"threads", "2"}, {"chunk_size", "20000"}});
  EXPECT_TRUE(same_outputs("out", "whole"));
}

TEST_F(ManyPictures, OptionsForTextAreRefused) {
  const auto refusal = [this](const std::string& stages) {
    return refusals_of([&] { load(registry, on_video(stages)); });
  };
  EXPECT_THAT(refusal("u: {type: dedup}"), ElementsAre(HasSubstr("method: near")));
  EXPECT_THAT(refusal("u: {type: dedup, method: near, similarity: 0.9}"),
              ElementsAre(HasSubstr("takes no")));
  EXPECT_THAT(refusal("s: {type: shots}, u: {type: dedup, method: near, against: .}"),
              ElementsAre(HasSubstr("no saved index")));
}

}  // namespace
}  // namespace headrace::test
