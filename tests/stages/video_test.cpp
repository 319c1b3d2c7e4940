// The `video` source, and `histogram` on its frames. The ffmpeg program makes the inputs, and is
// the reference for their frames.
#include <cmath>
#include <filesystem>
#include <numeric>

#include "kernels/video/gray.hpp"
#include "pipeline/source.hpp"
#include "tests/support/references.hpp"
#include "tests/support/running.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t pixels = std::size_t{128} * 72;
constexpr const char* h264 = "-c:v libx264 -preset fast -pix_fmt yuv420p ";
/// Chunks of one byte put every frame in a chunk of its own, and every group in a piece.
const Settings finest{{"chunk_size", "1"}, {"threads", "3"}};

class Video : public InScratchFolder {
 protected:
  void SetUp() override {
    if (shell("command -v ffmpeg").code != 0) GTEST_SKIP() << "ffmpeg is not installed";
  }

  static void ffmpeg(const std::string& arguments) {
    const Ended ended = shell("ffmpeg -v error -y " + arguments);
    if (ended.code != 0) throw std::runtime_error(arguments + ": " + ended.err);
  }

  /// Frames of 128x72, ten a second, no two alike.
  static std::string clip(const std::string& path, const std::string& options, int frames = 50) {
    ffmpeg("-f lavfi -i testsrc2=size=128x72:rate=10,trim=end_frame=" + std::to_string(frames) +
           " " + options + " 'file:" + path + "'");
    return path;
  }

  /// The mean of each frame, and the counts of all.
  struct Gray {
    std::vector<double> means;
    Value counts;
  };

  static Gray gray_by_ffmpeg(const std::string& path) {
    const std::string frames =
        shell("ffmpeg -v quiet -i 'file:" + path +
              "' -map 0:V:0 -fps_mode passthrough -pix_fmt gray -f rawvideo -")
            .out;
    Gray gray{.means = {}, .counts = Value::list_of(plain_histogram(frames))};
    for (std::size_t at = 0; at < frames.size(); at += pixels) {
      const Bytes frame = bytes_of(frames).subspan(at, pixels);
      gray.means.push_back(std::accumulate(frame.begin(), frame.end(), 0.0) / pixels);
    }
    return gray;
  }

  static Pipeline reading(const std::vector<std::string>& paths, const std::string& options = "") {
    return {"{type: video, " + options + "}", "{h: {type: histogram, per_frame: true}}", paths,
            true};
  }

  Result read(const std::string& path, const Settings& settings = finest,
              const std::string& options = "") {
    return run_with(registry, reading({path}, options), settings);
  }

  template <class T>
  static std::vector<T> column(const Result& result, std::size_t index) {
    std::vector<T> cells;
    const Value all = everything_in(result.stages.at(0));
    for (const Value& row : all["table frames"].as<Value::List>()) {
      cells.push_back(row.as<Value::List>().at(index).as<T>());
    }
    return cells;
  }
  static std::vector<std::int64_t> numbers(const Result& result) {
    return column<std::int64_t>(result, 1);
  }
  static std::vector<double> seconds(const Result& result) { return column<double>(result, 2); }
  static std::vector<double> means(const Result& result) { return column<double>(result, 3); }

  static FrameFacts facts(const Result& result, InputId input = 0) {
    return result.frames ? result.frames->at(input) : FrameFacts{};
  }

  void expect_as_ffmpeg(const std::string& path, std::size_t frames) {
    SCOPED_TRACE(path);
    const Gray expected = gray_by_ffmpeg(path);
    ASSERT_EQ(expected.means.size(), frames);
    std::vector<std::int64_t> from_zero(frames);
    std::iota(from_zero.begin(), from_zero.end(), 0);
    for (const Settings& settings : {finest, Settings{{"threads", "1"}}}) {
      const Result result = read(path, settings);
      EXPECT_THAT(outcomes_of(result), ElementsAre("ok"));
      EXPECT_EQ(values_of(result, "h")["counts"], expected.counts);
      EXPECT_EQ(means(result), expected.means);
      EXPECT_EQ(numbers(result), from_zero);
      EXPECT_EQ(facts(result).frames, frames);
    }
  }

  std::size_t pieces_of(const std::string& path, const std::string& options = "") {
    const Config config = load(registry, reading({path}, options));
    const Inputs inputs{{.path = path}};
    const auto source = config.source->make({.options = config.source_options,
                                             .inputs = inputs,
                                             .piece_bytes = 1,
                                             .memory = 1 << 30,
                                             .threads = 1,
                                             .stop = nullptr});
    source->next_survey()();
    std::size_t pieces = 0;
    while (source->next_piece()) ++pieces;
    return pieces;
  }
};

const std::string open_groups =
    h264 + std::string("-g 10 -sc_threshold 0 -x264-params open-gop=1:bframes=3:b-adapt=0");

TEST(Gray, OfLimitedLumaIsTheRoundedStretch) {
  for (int luma = 0; luma < 256; ++luma) {
    EXPECT_EQ(kernels::gray_of_limited_luma(luma),
              std::clamp(std::round((luma - 16) * 255.0 / 219), 0.0, 255.0));
  }
}

TEST_F(Video, IsSplitAtEveryEntryAndGivesTheFramesOfOneDecode) {
  const std::map<std::string, std::string> clips{
      {"closed.mp4", h264 + std::string("-g 10 -sc_threshold 0")},
      {"open.mp4", open_groups},
      {"open.mkv", open_groups},
      {"fragments.mp4", open_groups + " -movflags frag_keyframe+empty_moov"},
      {"hevc.mp4",
       "-c:v libx265 -preset ultrafast -x265-params keyint=10:min-keyint=10:log-level=none"},
      {"vp8.webm", "-c:v libvpx -g 10 -keyint_min 10 -cpu-used 8"},
      {"vp9.webm", "-c:v libvpx-vp9 -g 10 -keyint_min 10 -cpu-used 8"}};
  for (const auto& [path, options] : clips) {
    expect_as_ffmpeg(clip(path, options), 50);
    EXPECT_EQ(pieces_of(path), 5U) << path;
  }
}

TEST_F(Video, LosesNoFrameOfAShortLastOpenGroup) {
  for (const int frames : {12, 13, 14, 15})
    expect_as_ffmpeg(clip("a.mp4", open_groups, frames), frames);
}

TEST_F(Video, IsOnePieceWhereASplitCannotBeProved) {
  const std::map<std::string, std::string> clips{
      {"refresh.mp4", h264 + std::string("-g 10 -intra-refresh 1")},
      {"stream.ts", open_groups},
      {"bare.h264", open_groups},
      {"mpeg4.avi", "-c:v mpeg4 -bf 2 -g 10"},
      {"raw.y4m", "-pix_fmt yuv420p"}};
  for (const auto& [path, options] : clips) {
    expect_as_ffmpeg(clip(path, options), 50);
    EXPECT_EQ(pieces_of(path), 1U) << path;
  }
}

TEST_F(Video, IsNotNumberedByTimesThatAreInTheOrderOfDecoding) {
  for (const std::string& from :
       {clip("a.avi", open_groups), clip("a.hevc", "-x265-params keyint=10:log-level=none")}) {
    ffmpeg("-i " + from + " -c copy copied.mp4");
    // The copy may get an edit list that hides its first frames.
    const std::size_t frames = gray_by_ffmpeg("copied.mp4").means.size();
    EXPECT_GE(frames, 48U);
    expect_as_ffmpeg("copied.mp4", frames);
  }
}

TEST_F(Video, ACutIsSeenWhereverItFalls) {
  const std::map<std::string, std::string> clips{
      {"a.avi", "-c:v mpeg4"},
      {"a.flv", h264},
      {"a.mp4", h264 + std::string("-g 5 -movflags frag_keyframe+empty_moov")},
      {"a.y4m", "-an"}};
  for (const auto& [path, options] : clips) {
    const std::string whole =
        read_file(clip(path, "-f lavfi -i anoisesrc=duration=2:seed=1:r=44100 " + options, 20));
    EXPECT_THAT(outcomes_of(read(path)), ElementsAre("ok")) << path;
    for (std::size_t eighths = 3; eighths < 8; ++eighths) {
      write_file(path, whole.substr(0, whole.size() * eighths / 8));
      EXPECT_THAT(outcomes_of(read(path)), ElementsAre(HasSubstr("is damaged"))) << path << eighths;
    }
  }
}

TEST_F(Video, DamageToAFrameThatIsLeftOutStillShows) {
  std::string bytes = read_file(clip("a.mp4", h264, 20));
  // Just past the encoder's banner, in the first frame.
  const std::size_t at = bytes.find('\0', bytes.find("x264 - core")) + 300;
  write_file("a.mp4", bytes.replace(at, 200, 200, '\x55'));
  EXPECT_THAT(outcomes_of(read("a.mp4", finest, "start: 1")), ElementsAre(StartsWith("partial")));
}

TEST_F(Video, ABroadcastThatWasJoinedMidwayOrFromSegmentsIsHealthy) {
  const std::string hevc =
      read_file(clip("a.ts", "-c:v libx265 -x265-params keyint=10:log-level=none"));
  EXPECT_THAT(outcomes_of(read(write_file("late.ts", hevc.substr(hevc.size() / 188 / 3 * 188)))),
              ElementsAre("ok"));
  ffmpeg("-i " + clip("b.ts", h264 + std::string("-g 10")) +
         " -c copy -f segment -segment_time 1 part%d.ts");
  ASSERT_EQ(shell("cat part?.ts > parts.ts").code, 0);
  expect_as_ffmpeg("parts.ts", 50);
}

TEST_F(Video, CountsOnlyThePacketsThatShowAFrame) {
  ffmpeg("-ss 0.7 -i " + clip("whole.mp4", open_groups) + " -c copy edited.mp4");
  expect_as_ffmpeg("edited.mp4", 43);
  EXPECT_EQ(seconds(read("edited.mp4")).front(), 0);

  const std::string hidden = "-c:v libvpx -g 25 -b:v 50k -auto-alt-ref 1 -lag-in-frames 16 -pass ";
  clip("first.webm", hidden + "1");
  expect_as_ffmpeg(clip("hidden.webm", hidden + "2"), 50);
}

TEST_F(Video, GrayFollowsTheRangeAndThePixelFormat) {
  for (const char* format :
       {"yuvj420p", "yuv420p -color_range pc", "yuv444p", "gray", "gray -color_range tv",
        "yuv420p10le", "yuv422p10le -color_range pc"}) {
    SCOPED_TRACE(format);
    expect_as_ffmpeg(
        clip("a.mkv", "-c:v libx264 -preset ultrafast -pix_fmt " + std::string(format), 3), 3);
  }
  ffmpeg("-f lavfi -i color=0xFF8000:size=8x8,format=rgb24 -frames:v 1 -c:v png rgb.mov");
  EXPECT_THAT(means(read("rgb.mov")), ElementsAre(151));
}

TEST_F(Video, GivesTheDisplayedSizeAndLosesNoFrameWhenThatChanges) {
  ffmpeg("-i " + clip("flat.mp4", h264, 2) + " -c copy upright.mp4");
  // The matrix of a quarter turn, written over the identity in the track's header.
  std::string bytes = read_file("upright.mp4");
  bytes.replace(bytes.find("tkhd") + 44, 20,
                std::string("\0\0\0\0\0\1\0\0\0\0\0\0\xFF\xFF\0\0\0\0\0\0", 20));
  const FrameFacts turned = facts(read(write_file("upright.mp4", bytes)));
  EXPECT_EQ(std::tie(turned.width, turned.height, turned.decoder), std::tuple(72U, 128U, "h264"));

  write_file("both.h264", read_file(clip("a.h264", h264, 3)) +
                              read_file(clip("b.h264", h264 + std::string("-s 64x36"), 2)));
  EXPECT_EQ(values_of(read("both.h264"), "h")["total"], (3 * pixels) + (2 * pixels / 4));
}

TEST_F(Video, StartEndAndEveryKeepTheFramesOwnNumbersAndTimes) {
  const std::map<std::string, std::vector<std::int64_t>> choices{
      {"every: 7", {0, 7, 14, 21, 28, 35, 42, 49}},
      {"start: 1.8, end: '00:00:02.2'", {18, 19, 20, 21}},
      {"start: '0:01', every: 1.25s", {10, 23, 35, 48}},
      {"start: 4.9", {49}},
      {"start: 60", {}}};
  for (const char* path : {"open.mp4", "open.ts"}) {
    const Gray all = gray_by_ffmpeg(clip(path, open_groups));
    for (const auto& [options, wanted] : choices) {
      SCOPED_TRACE(path + (" " + options));
      const Result result = read(path, finest, options);
      EXPECT_THAT(outcomes_of(result), ElementsAre("ok"));
      ASSERT_EQ(numbers(result), wanted);
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        EXPECT_EQ(means(result)[i], all.means[wanted[i]]);
        EXPECT_DOUBLE_EQ(seconds(result)[i], static_cast<double>(wanted[i]) / 10);
      }
    }
  }
  EXPECT_EQ(pieces_of("open.mp4", "every: 30"), 2U) << "the groups between are not decoded";
  for (const char* wrong :
       {"every: 0", "every: 0.5", "every: 0s", "start: -1", "end: '1:75'", "end: soon"}) {
    EXPECT_THAT(refusals_of([&] { load(registry, reading({}, wrong)); }),
                ElementsAre(HasSubstr("must be")));
  }
}

TEST_F(Video, AFileThatIsCutShortOrDamagedIsPartialAndTheRestGoesOn) {
  clip("a.mp4", h264 + std::string("-g 10 -movflags +faststart"));
  clip("b.webm", "-c:v libvpx -cpu-used 8");
  for (const char* path : {"a.mp4", "b.webm"}) fs::resize_file(path, fs::file_size(path) * 2 / 3);
  std::string bytes = read_file(clip("c.mp4", h264 + std::string("-g 10")));
  write_file("c.mp4", bytes.replace(bytes.size() / 2, 300, 300, '\x55'));
  const Result result =
      run_with(registry, reading({"a.mp4", "b.webm", "c.mp4", clip("d.mp4", h264)}), finest);
  EXPECT_THAT(
      outcomes_of(result),
      ElementsAre("partial: is damaged: it is cut short, and declares 50 frames",
                  StartsWith("partial: is damaged"), StartsWith("partial: is damaged"), "ok"));
  EXPECT_EQ(facts(result, 1).frames, gray_by_ffmpeg("b.webm").means.size());
  EXPECT_EQ(facts(result, 3).frames, 50U);
}

TEST_F(Video, WhatIsNotVideoFailsAndFfmpegPrintsNothing) {
  clip("real:1.mp4", h264, 2);
  write_file("list.mp4", "ffconcat version 1.0\nfile " + clip("other.mp4", h264, 2) + "\n");
  write_file("play.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp4\n");
  write_file("notes.txt", std::string(5000, 'a') + "\n");
  write_file("half.mp4", read_file("other.mp4").substr(0, 900));
  ffmpeg("-f lavfi -i sine=duration=0.1 -i " + clip("art.png", "-frames:v 1") +
         " -map 0 -map 1 -c:v copy -disposition:v attached_pic song.m4a");
  write_file("huge.y4m", "YUV4MPEG2 W16000 H9000 F25:1 Cmono\nFRAME\n");
  const Ended ended = shell(
      "headrace run video_histogram list.mp4 play.m3u8 notes.txt half.mp4 song.m4a huge.y4m - "
      "real:1.mp4");
  EXPECT_EQ(ended.code, 3);
  EXPECT_EQ(ended.err,
            "list.mp4: failed: is not a video file\n"
            "play.m3u8: failed: is not a video file\n"
            "notes.txt: failed: is not a video file\n"
            "half.mp4: failed: cannot be opened as video: moov atom not found\n"
            "song.m4a: failed: has no video stream\n"
            "huge.y4m: failed: has frames of 16000x9000, and the limit is 134217728 pixels\n"
            "-: failed: is a pipe; video must be in a file\n"
            "7 of 8 inputs could not be read whole\n");
}

TEST_F(Video, AFolderGivesItsVideoFilesInAnyLetterCaseUnlessIncludeSaysOtherwise) {
  write_file("d/notes.txt", "");
  fs::copy_file(clip("d/A.MP4", h264, 2), "d/b.dat");
  const Result by_type = read("d");
  EXPECT_EQ(by_type.inputs.size(), 1U);
  EXPECT_EQ(by_type.run["passed_over"]["other_type"], 2);
  EXPECT_EQ(read("d", finest, "include: '*.dat'").inputs.at(0).path, "d/b.dat");
}

TEST_F(Video, DecodersTakeTurnsWithinTheBudgetAndOneThatCannotFitIsRefused) {
  const Pipeline pipeline =
      reading({clip("a.mp4", open_groups + " -s 512x288"), clip("b.ts", h264)});
  const Result tight =
      run_with(registry, pipeline, {{"memory", "16MiB"}, {"chunk_size", "1"}, {"threads", "4"}});
  EXPECT_EQ(everything_in(tight.stages.at(0)),
            everything_in(run_with(registry, pipeline).stages.at(0)));
  EXPECT_THAT(outcomes_of(run_with(registry, pipeline, {{"memory", "8MiB"}})),
              ElementsAre(HasSubstr("raise --memory"), "ok"));
}

TEST_F(Video, CanBePausedAndRestoredInsideAPiece) {
  const Pipeline pipeline =
      reading({clip("a.mp4", open_groups, 25), clip("b.ts", h264, 12)}, "every: 2");
  const Resumed resumed =
      run_with_pauses(registry, pipeline, {{{"chunk_size", "40000"}, {"threads", "1"}}, finest});
  const Result unbroken = run_with(registry, pipeline);
  EXPECT_GT(resumed.pauses, 1);
  EXPECT_EQ(everything_in(resumed.result.stages.at(0)), everything_in(unbroken.stages.at(0)));
  EXPECT_EQ(facts(resumed.result, 1).frames, 6U);
}

TEST_F(Video, TheStatisticsOfAFrameCanBeWorkedOutByHand) {
  write_file("a.y4m", "YUV4MPEG2 W4 H1 F2:1 Cmono XCOLORRANGE=FULL\nFRAME\n" +
                          std::string("\0\0\x55\xFF", 4));
  const Value all = everything_in(read("a.y4m").stages.at(0));
  const double deviation = std::sqrt(((2 * 85.0 * 85) + (170 * 170)) / 4);
  EXPECT_EQ(all["table frames"], (Value::List{Value(Value::List{"a.y4m", 0, 0.0, 85.0, deviation,
                                                                1.5, 0, 0, 255, 0.5, 0.25})}));
  EXPECT_EQ(
      all["table files"],
      (Value::List{Value(Value::List{"a.y4m", 1, 85.0, deviation, 1.5, 0, 0, 255, 0.5, 0.25})}));
}

}  // namespace
}  // namespace headrace::test
