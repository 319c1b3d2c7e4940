#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "tests/support/arrays.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/pictures.hpp"
#include "tests/support/references.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Images : public OnEachDevice {
 protected:
  /// Of 61x40, and not too noisy for JPEG.
  static std::string photo(const std::string& path, const std::vector<int>& settings = {},
                           int type = CV_8UC3) {
    cv::Mat image(5, 7, type);
    cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, image.depth() == CV_8U ? 256 : 65536);
    cv::resize(image, image, {61, 40});
    write_picture(write_file(path, ""), image, settings);
    return path;
  }

  static std::string by_opencv(const std::string& path, int flags) {
    cv::Mat image = read_picture(path, flags);
    if (flags == cv::IMREAD_COLOR) cv::cvtColor(image, image, cv::COLOR_BGR2RGB);
    return {image.datastart, image.dataend};
  }

  Outcome count(const std::vector<std::string>& paths, const Settings& settings = {}) {
    return run_here({"{type: images}", "{h: {type: histogram}}", paths}, settings);
  }

  void expect_as_opencv(const std::string& path, std::size_t width = 61, std::size_t height = 40) {
    SCOPED_TRACE(path);
    const std::string gray = by_opencv(path, cv::IMREAD_GRAYSCALE);
    const Outcome result = count({path});
    EXPECT_EQ(values_of(result, "h")["counts"], Value::list_of(plain_histogram(gray)));
    EXPECT_EQ(std::pair(facts(result).width, facts(result).height), std::pair(width, height));
    EXPECT_TRUE(pixels_behind("g: {type: gray},", path, {1, height, width}, "images") == gray);
    EXPECT_TRUE(pixels_behind("", path, {1, height, width, 3}, "images") ==
                by_opencv(path, cv::IMREAD_COLOR));
  }
};
HEADRACE_ON_EACH_DEVICE(Images);

TEST_P(Images, AreThoseOfImread) {
  for (const char* path : {"a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.ppm"})
    expect_as_opencv(photo(path));
  expect_as_opencv(photo("progressive.jpg", {cv::IMWRITE_JPEG_PROGRESSIVE, 1}));
  expect_as_opencv(photo("deep.png", {}, CV_16UC4));
  expect_as_opencv(write_file("plain.pgm", "P2\r\n# by hand\r\n2 1\r\n255\r\n7 9\r\n"), 2, 1);
}

TEST_P(Images, AreTurnedAsTheirExifSays) {
  const std::string orientation_6(
      "\xFF\xE1\0\x22"
      "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0",
      36);
  expect_as_opencv(write_file("a.jpg", read_file(photo("a.jpg")).insert(2, orientation_6)), 40, 61);
}

TEST_P(Images, AJpegThatIsCutShortOrDamagedIsPartial) {
  std::string whole = read_file(photo("a.jpg"));
  write_file("cut.jpg", whole.substr(0, whole.size() - 300));
  write_file("trailer.jpg", whole + "what a phone appends");
  write_file("padded.jpg", std::string(whole).insert(whole.size() - 2, 40, '\0'));
  write_file("damaged.jpg", whole.replace(whole.size() - 300, 2, "\xFF\xD3"));
  EXPECT_THAT(outcomes_of(count({"cut.jpg", "damaged.jpg", "trailer.jpg", "padded.jpg"})),
              ElementsAre("partial: is damaged: it is cut short",
                          StartsWith("partial: is damaged: Corrupt"), "ok", "ok"));
  expect_as_opencv("cut.jpg");
}

TEST_P(Images, WhatCannotBeReadFailsAndTheRestGoesOn) {
  const std::string png = read_file(photo("a.png"));
  const Outcome result = count(
      {write_file("cut.png", png.substr(0, png.size() / 2)), write_file("empty.jpg", ""),
       write_file("notes.jpg", "not a picture"), write_file("huge.pgm", "P5 20000 20000 255\n"),
       write_file("large.pgm", "P5 10000 10000 255\n"), write_file("short.pgm", "P5 9 9 255\n"),
       "a.png"},
      {{"memory", "256MiB"}});
  EXPECT_THAT(outcomes_of(result),
              ElementsAre("failed: is damaged: it is cut short", "failed: is empty",
                          StartsWith("failed: is not a JPEG"),
                          "failed: is 20000x20000, and the limit is 134217728 pixels",
                          HasSubstr("raise --memory"), "failed: cannot be decoded", "ok"));
}

TEST_P(Images, TheBudgetThatARefusalNamesIsEnoughWithAnyThreads) {
  write_file("a.pgm", "P5 3000 2000 255\n" + std::string(6'000'000, 'a'));
  const std::string refusal = outcomes_of(count({"a.pgm"}, {{"memory", "32MiB"}})).at(0);
  const int enough = std::stoi(memory_named_in(refusal));
  for (const char* threads : {"1", "16"}) {
    const auto with = [&](int mebibytes) {
      return outcomes_of(count({"a.pgm"},
                               {{"memory", fmt::format("{}MiB", mebibytes)}, {"threads", threads}}))
          .at(0);
    };
    EXPECT_EQ(with(enough), "ok");
    EXPECT_THAT(with(enough - 2), StartsWith("failed"));
  }
}

TEST_P(Images, NoStartOfAFileIsTakenForAWholeImage) {
  std::vector<std::string> paths;
  for (const std::string name : {"a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.ppm"}) {
    const std::string whole = read_file(photo(name));
    for (std::size_t size = 1; size < whole.size(); size += 1 + (size / 3)) {
      paths.push_back(write_file(fmt::format("{}-{}", size, name), whole.substr(0, size)));
    }
  }
  EXPECT_THAT(outcomes_of(count(paths)), testing::Each(testing::Ne("ok")));
}

TEST_P(Images, AFolderIsOneSequenceInNaturalOrder) {
  write_file("d/notes.txt", "");
  for (int i = 1; i <= 12; ++i) {
    cv::Mat image(24, 32, CV_8UC1, cv::Scalar(0));
    (i < 10 ? image.rowRange(0, 12) : image.colRange(0, 16)) = 200;
    write_picture(fmt::format("d/f{}.{}", i, i % 2 == 0 ? "PNG" : "png"), image);
  }
  const Outcome result = run_here(
      {"{type: images, rate: 2}", "{c: {type: scene_cuts}, w: {type: write}}", {"d"}, true});
  EXPECT_EQ(result.run["passed_over"]["other_type"], 1);
  EXPECT_EQ(everything_in(result.stages.at(0))["table cuts"],
            (Value::List{Value(Value::List{"d/f10.PNG", 9, 4.5})}));
  EXPECT_THAT(tree_of("out/c"), ElementsAre("cuts.csv", "scenes.csv", "shots-1.png"));
  EXPECT_EQ(by_opencv("out/w/f3.png.png", cv::IMREAD_COLOR),
            by_opencv("d/f3.png", cv::IMREAD_COLOR));
}

TEST_P(Images, AnRgbHistogramHasThreeOfEverything) {
  write_file("a.ppm", "P3 2 1 255\n0 10 255\n0 30 255\n");
  const Outcome result =
      run_here({"{type: images}",
                "{c: {type: rgb}, h: {type: histogram, bins: 2, per_frame: true}}",
                {"a.ppm"},
                true});
  EXPECT_EQ(
      values_of(result, "h"),
      (Value::Map{{"counts", Value::List{Value::List{2, 0}, Value::List{2, 0}, Value::List{0, 2}}},
                  {"total", 2},
                  {"mean", Value::List{0.0, 20.0, 255.0}},
                  {"entropy", Value::List{0.0, 0.0, 0.0}}}));
  EXPECT_THAT(read_file("out/h/frames.csv"),
              HasSubstr("\na.ppm,0,0.0,20.0,10.0,1.0,10,10,30,0.0,0.0,green\n"));
  EXPECT_EQ(array_in("out/h/frames.npy", "<i8", {1, 3, 2}), raw<std::int64_t>({2, 0, 2, 0, 0, 2}));
}

}  // namespace
}  // namespace headrace::test
