// The `video` source, seen through `histogram`.
#include <cmath>
#include <filesystem>
#include <numeric>

#include "headrace/source.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/references.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t pixels = clip_size.pixels();

class Video : public OnEachDevice {
 protected:
  /// The mean of each frame, and the counts of all.
  struct Gray {
    std::vector<double> means;
    Value counts;
  };

  static Gray gray_by_ffmpeg(const std::string& path) {
    const std::string frames = pixels_by_ffmpeg(path, "gray");
    Gray gray{.means = {}, .counts = Value::list_of(plain_histogram(frames))};
    for (std::size_t at = 0; at < frames.size(); at += pixels) {
      const Bytes frame = bytes_of(frames).subspan(at, pixels);
      gray.means.push_back(std::accumulate(frame.begin(), frame.end(), 0.0) / pixels);
    }
    return gray;
  }

  static Recipe reading(const std::vector<std::string>& paths, const std::string& options = "") {
    return {"{type: video, " + options + "}", "{h: {type: histogram, per_frame: true}}", paths,
            true};
  }

  Outcome read(const std::string& path, const Settings& settings = finest,
               const std::string& options = "") {
    return run_here(reading({path}, options), settings);
  }

  template <class T>
  static std::vector<T> column(const Outcome& result, std::size_t index) {
    std::vector<T> cells;
    const Value all = everything_in(result.stages.at(0));
    for (const Value& row : all["table frames"].as<Value::List>()) {
      cells.push_back(row.as<Value::List>().at(index).as<T>());
    }
    return cells;
  }
  static std::vector<std::int64_t> numbers(const Outcome& result) {
    return column<std::int64_t>(result, 1);
  }
  static std::vector<double> seconds(const Outcome& result) { return column<double>(result, 2); }
  static std::vector<double> means(const Outcome& result) { return column<double>(result, 3); }

  enum class Nvdec : std::uint8_t { takes_it, does_not };

  void expect_as_ffmpeg(const std::string& path, std::size_t frames,
                        std::optional<Nvdec> nvdec = Nvdec::takes_it) {
    SCOPED_TRACE(path);
    const Gray expected = gray_by_ffmpeg(path);
    ASSERT_EQ(expected.means.size(), frames);
    std::vector<std::int64_t> from_zero(frames);
    std::iota(from_zero.begin(), from_zero.end(), 0);
    // With few pieces and many threads, a decoder gets threads of its own.
    for (const Settings& settings :
         {finest, Settings{{"threads", "1"}}, Settings{{"threads", "4"}}}) {
      const Outcome result = read(path, settings);
      EXPECT_THAT(outcomes_of(result), ElementsAre("ok"));
      EXPECT_EQ(values_of(result, "h")["counts"], expected.counts);
      EXPECT_EQ(means(result), expected.means);
      EXPECT_EQ(numbers(result), from_zero);
      EXPECT_EQ(facts(result).frames, frames);
      if (nvdec) {
        EXPECT_EQ(facts(result).decoder, on_gpu() && nvdec == Nvdec::takes_it ? "nvdec" : "cpu");
      }
    }
  }

  std::size_t pieces_of(const std::string& path, const std::string& options = "") {
    const Config config = load(registry, reading({path}, options));
    const Inputs inputs{{.path = path}};
    const auto source = config.source->make({.options = config.source_options,
                                             .inputs = inputs,
                                             .stretch = Stretch(inputs),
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
HEADRACE_ON_EACH_DEVICE(Video);

TEST_P(Video, IsSplitAtEveryEntryAndGivesTheFramesOfOneDecode) {
  const std::map<std::string, std::string> clips{
      {"closed.mp4", h264 + "-g 10 -sc_threshold 0"},
      {"open.mp4", open_groups},
      {"open.mkv", open_groups},
      {"fragments.mp4", open_groups + " -movflags frag_keyframe+empty_moov"},
      {"hevc.mp4", hevc},
      {"vp8.webm", "-c:v libvpx -g 10 -keyint_min 10 -cpu-used 8"},
      {"vp9.webm", "-c:v libvpx-vp9 -g 10 -keyint_min 10 -cpu-used 8"}};
  for (const auto& [path, options] : clips) {
    expect_as_ffmpeg(clip(path, options), 50);
    EXPECT_EQ(pieces_of(path), 5U) << path;
  }
}

TEST_P(Video, LosesNoFrameOfAShortLastOpenGroup) {
  for (const int frames : {12, 13, 14, 15})
    expect_as_ffmpeg(clip("a.mp4", open_groups, frames), frames);
}

TEST_P(Video, IsOnePieceWhereASplitCannotBeProved) {
  const std::map<std::string, std::string> clips{{"refresh.mp4", h264 + "-g 10 -intra-refresh 1"},
                                                 {"stream.ts", open_groups},
                                                 {"hevc.ts", hevc},
                                                 {"interlaced.mp4", h264 + "-flags +ildct"},
                                                 {"bare.h264", open_groups},
                                                 {"mpeg4.avi", "-c:v mpeg4 -bf 2 -g 10"}};
  for (const auto& [path, options] : clips) {
    const bool has_times = path.ends_with(".mp4") || path.ends_with(".ts");
    expect_as_ffmpeg(clip(path, options), 50, has_times ? Nvdec::takes_it : Nvdec::does_not);
    EXPECT_EQ(pieces_of(path), 1U) << path;
  }
}

TEST_P(Video, IsNotNumberedByTimesThatAreInTheOrderOfDecoding) {
  for (const std::string& from :
       {clip("a.avi", open_groups), clip("a.hevc", "-x265-params keyint=10:log-level=none")}) {
    ffmpeg("-i " + from + " -c copy copied.mp4");
    // The copy may get an edit list that hides its first frames.
    const std::size_t frames = gray_by_ffmpeg("copied.mp4").means.size();
    EXPECT_GE(frames, 48U);
    expect_as_ffmpeg("copied.mp4", frames, std::nullopt);
  }
}

TEST_P(Video, ACutIsSeenWhereverItFalls) {
  const std::map<std::string, std::string> clips{
      {"a.avi", "-c:v mpeg4"},
      {"a.flv", h264},
      {"a.mp4", h264 + "-g 5 -movflags frag_keyframe+empty_moov"},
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

TEST_P(Video, DamageToAFrameThatIsLeftOutStillShows) {
  std::string bytes = read_file(clip("a.mp4", h264, 20));
  // Just past the encoder's banner, in the first frame.
  const std::size_t at = bytes.find('\0', bytes.find("x264 - core")) + 300;
  write_file("a.mp4", bytes.replace(at, 200, 200, '\x55'));
  EXPECT_THAT(outcomes_of(read("a.mp4", finest, "start: 1")), ElementsAre(StartsWith("partial")));
}

TEST_P(Video, ABroadcastThatWasJoinedMidwayOrFromSegmentsIsHealthy) {
  const std::string whole = read_file(clip("a.ts", hevc));
  EXPECT_THAT(outcomes_of(read(write_file("late.ts", whole.substr(whole.size() / 188 / 3 * 188)))),
              ElementsAre("ok"));
  ffmpeg("-i " + clip("b.ts", h264 + "-g 10") + " -c copy -f segment -segment_time 1 part%d.ts");
  ASSERT_EQ(shell("cat part?.ts > parts.ts").code, 0);
  expect_as_ffmpeg("parts.ts", 50, std::nullopt);
}

TEST_P(Video, CountsOnlyThePacketsThatShowAFrame) {
  ffmpeg("-ss 0.7 -i " + clip("whole.mp4", open_groups) + " -c copy edited.mp4");
  expect_as_ffmpeg("edited.mp4", 43);
  EXPECT_EQ(seconds(read("edited.mp4")).front(), 0);

  const std::string hidden = "-c:v libvpx -g 25 -b:v 50k -auto-alt-ref 1 -lag-in-frames 16 -pass ";
  clip("first.webm", hidden + "1");
  expect_as_ffmpeg(clip("hidden.webm", hidden + "2"), 50);
}

TEST_P(Video, GrayFollowsTheRangeAndThePixelFormat) {
  for (const char* format :
       {"yuvj420p", "yuv420p -color_range pc", "yuv444p", "gray", "gray -color_range tv",
        "yuv420p10le", "gray10le", "yuv422p10le -color_range pc"}) {
    SCOPED_TRACE(format);
    expect_as_ffmpeg(
        clip("a.mkv", "-c:v libx264 -preset ultrafast -pix_fmt " + std::string(format), 3), 3,
        std::nullopt);
  }
  ffmpeg("-f lavfi -i color=0xFF8000:size=8x8,format=rgb24 -frames:v 1 -c:v png rgb.mov");
  EXPECT_THAT(means(read("rgb.mov")), ElementsAre(151));
}

TEST_P(Video, GivesTheDisplayedSizeAndLosesNoFrameWhenThatChanges) {
  set_display_matrix(clip("upright.mp4", h264, 2), 0, 1, -1, 0);
  const FrameFacts turned = facts(read("upright.mp4"));
  EXPECT_EQ(std::tie(turned.width, turned.height, turned.codec), std::tuple(144U, 192U, "h264"));

  write_file("both.h264",
             read_file(clip("a.h264", h264, 3)) + read_file(clip("b.h264", h264 + "-s 96x72", 2)));
  EXPECT_EQ(values_of(read("both.h264"), "h")["total"], (3 * pixels) + (2 * pixels / 4));

  write_file("both.ts", read_file(clip("a.ts", h264, 13)) +
                            read_file(clip("b.ts", h264 + "-s 96x72 -output_ts_offset 2", 2)));
  const Outcome result = read("both.ts");
  EXPECT_EQ(values_of(result, "h")["total"], (13 * pixels) + (2 * pixels / 4));
  EXPECT_EQ(facts(result).decoder, on_gpu() ? "mixed" : "cpu");
}

TEST_P(Video, StartEndAndEveryKeepTheFramesOwnNumbersAndTimes) {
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
      const Outcome result = read(path, finest, options);
      EXPECT_THAT(outcomes_of(result), ElementsAre("ok"));
      ASSERT_EQ(numbers(result), wanted);
      for (std::size_t i = 0; i < wanted.size(); ++i) {
        EXPECT_EQ(means(result)[i], all.means[wanted[i]]);
        EXPECT_DOUBLE_EQ(seconds(result)[i], static_cast<double>(wanted[i]) / 10);
      }
    }
  }
  EXPECT_EQ(pieces_of("open.mp4", "every: 30"), 2U) << "the groups between are not decoded";
  EXPECT_THAT(refusals_of([&] { load(registry, reading({}, "start: 2, end: 1")); }),
              ElementsAre(HasSubstr("after its \"start\"")));
  for (const char* wrong :
       {"every: 0", "every: 0.5", "every: 0s", "start: -1", "end: '1:75'", "end: soon"}) {
    EXPECT_THAT(refusals_of([&] { load(registry, reading({}, wrong)); }),
                ElementsAre(HasSubstr("must be")));
  }
}

TEST_P(Video, AFileThatIsCutShortOrDamagedIsPartialAndTheRestGoesOn) {
  clip("a.mp4", h264 + "-g 10 -movflags +faststart");
  clip("b.webm", "-c:v libvpx -cpu-used 8");
  for (const char* path : {"a.mp4", "b.webm"}) fs::resize_file(path, fs::file_size(path) * 2 / 3);
  std::string bytes = read_file(clip("c.mp4", h264 + "-g 10"));
  write_file("c.mp4", bytes.replace(bytes.size() / 2, 300, 300, '\x55'));
  const Outcome result =
      run_here(reading({"a.mp4", "b.webm", "c.mp4", clip("d.mp4", h264)}), finest);
  EXPECT_THAT(
      outcomes_of(result),
      ElementsAre("partial: is damaged: it is cut short, and declares 50 frames",
                  StartsWith("partial: is damaged"), StartsWith("partial: is damaged"), "ok"));
  EXPECT_EQ(facts(result, 1).frames, gray_by_ffmpeg("b.webm").means.size());
  EXPECT_EQ(facts(result, 3).frames, 50U);
}

TEST_P(Video, WhatIsNotVideoFailsAndFfmpegPrintsNothing) {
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
            "half.mp4: failed: has no MP4 index, so it is cut short or is not a video file\n"
            "song.m4a: failed: has no video stream\n"
            "huge.y4m: failed: is 16000x9000, and the limit is 134217728 pixels\n"
            "-: failed: is a pipe; video must be in a file\n"
            "7 of 8 inputs could not be read whole\n");
}

TEST_P(Video, SaysWhatItPassedOverAndWhenItSelectedNothing) {
  write_file("d/a.heic", "");
  clip("d/a.mp4", h264, 2);
  EXPECT_EQ(shell("headrace run scene_cuts d --set source.start=9").err,
            "passed over 1 name (.heic: not a type that the source reads; include overrides that)\n"
            "1 of 1 inputs gave no frame, since the source's options select none of theirs\n");
  EXPECT_THAT(shell("headrace run d/a.mp4").err, HasSubstr("The config comes before the inputs"));
}

TEST_P(Video, AFolderGivesItsVideoFilesInAnyLetterCaseUnlessIncludeSaysOtherwise) {
  write_file("d/notes.txt", "");
  fs::copy_file(clip("d/A.MP4", h264, 2), "d/b.dat");
  const Outcome by_type = read("d");
  EXPECT_EQ(by_type.inputs.size(), 1U);
  EXPECT_EQ(by_type.run["passed_over"]["other_type"], 2);
  EXPECT_EQ(read("d", finest, "include: '*.dat'").inputs.at(0).path, "d/b.dat");
}

TEST_P(Video, ATightBudgetGivesTheSameResultAndADecoderThatCannotFitIsRefused) {
  const Recipe pipeline = reading({clip("a.mp4", open_groups + " -s 512x288"), clip("b.ts", h264)});
  const Outcome tight =
      run_here(pipeline, {{"memory", "24MiB"}, {"chunk_size", "1"}, {"threads", "4"}});
  EXPECT_EQ(everything_in(tight.stages.at(0)), everything_in(run_here(pipeline).stages.at(0)));
  EXPECT_THAT(outcomes_of(run_here(pipeline, {{"memory", "8MiB"}})),
              ElementsAre(HasSubstr("raise --memory"), "ok"));
}

TEST_P(Video, CanBePausedAndRestoredInsideAPiece) {
  const Recipe pipeline =
      reading({clip("a.mp4", open_groups, 25), clip("b.ts", h264, 12)}, "every: 2");
  const Resumed resumed = run_with_pauses(
      registry, pipeline,
      {{{"chunk_size", "120000"}, {"threads", "1"}, {"device", GetParam()}}, finest});
  const Outcome unbroken = run_here(pipeline);
  EXPECT_GT(resumed.pauses, 1);
  EXPECT_EQ(everything_in(resumed.result.stages.at(0)), everything_in(unbroken.stages.at(0)));
  EXPECT_EQ(facts(resumed.result, 1).frames, 6U);
}

TEST_P(Video, Y4mIsMappedAndSplitUnlessItIsUnusual) {
  expect_as_ffmpeg(clip("a.y4m", "-pix_fmt yuv420p"), 50, std::nullopt);
  EXPECT_EQ(facts(read("a.y4m")).decoder, "none");
  EXPECT_EQ(pieces_of("a.y4m"), 50U);
  EXPECT_THAT(seconds(read("a.y4m", {}, "start: 1, every: 20")), ElementsAre(2, 4));

  EXPECT_EQ(means(read("a.y4m", {{"memory", "4MiB"}})), means(read("a.y4m")));

  expect_as_ffmpeg(clip("deep.y4m", "-pix_fmt yuv420p12le -strict -1", 3), 3, Nvdec::does_not);
  std::string bytes = read_file("a.y4m");
  expect_as_ffmpeg(
      write_file("tagged.y4m", std::string(bytes).insert(bytes.rfind("FRAME") + 5, " Ip")), 50,
      Nvdec::does_not);
  const Outcome damaged =
      read(write_file("a.y4m", bytes.replace(bytes.rfind("FRAME", bytes.size() / 2), 1, "x")));
  EXPECT_THAT(outcomes_of(damaged), ElementsAre("partial: is damaged: frame 24 has no marker"));
  EXPECT_EQ(facts(damaged).frames, 49U);
}

TEST_P(Video, EveryTenBitLevelGetsFfmpegsGrayAtEveryPlaceOfItsDither) {
  for (const std::string range : {"LIMITED", "FULL"}) {
    std::string file = "YUV4MPEG2 W8 H8192 F1:1 C444p10 XCOLORRANGE=" + range + "\nFRAME\n";
    for (int i = 0; i < 3 * 65536; ++i) file += {char(i / 64), char(i / 64 / 256 % 4)};
    write_file("a.y4m", file);
    EXPECT_TRUE(pixels_behind("g: {type: gray},", "a.y4m", {1, 8192, 8}) ==
                pixels_by_ffmpeg("a.y4m", "gray"))
        << range;
  }
}

TEST_P(Video, AHoleOfZerosIsDamageOnEitherDevice) {
  std::string bytes = read_file(clip("a.mp4", h264, 20));
  write_file("a.mp4", bytes.replace(bytes.size() / 2, 64, 64, '\0'));
  const Outcome result = read("a.mp4");
  EXPECT_THAT(outcomes_of(result), ElementsAre(StartsWith("partial")));
  EXPECT_NE(facts(result).decoder, "nvdec");
}

TEST_P(Video, AMappedFileThatShrinksFailsTheRun) {
  const Config config = load(registry, reading({clip("a.y4m", "")}),
                             {{"device", GetParam()}, {"threads", "1"}, {"chunk_size", "1"}});
  EXPECT_THAT(
      [&] { run(config, registry, {.on_progress = [](auto) { fs::resize_file("a.y4m", 100); }}); },
      fails_with("a.y4m"));
}

TEST_P(Video, DamageInMidStreamGivesWhatOneThreadOfTheCpuGives) {
  std::size_t seen = 0;  // Some damage leaves a valid stream.
  for (const std::string name : {"a.mp4", "a.ts"}) {
    const std::string whole = read_file(clip(name, h264 + "-g 25"));
    for (std::size_t fifths = 1; fifths < 4; ++fifths) {
      write_file(name, std::string(whole).replace((whole.size() * fifths / 5 / 188 * 188) + 30, 150,
                                                  150, '\x55'));
      const Outcome expected = run_with(registry, reading({name}), {{"threads", "1"}});
      const Outcome result = read(name, {{"threads", "4"}});
      EXPECT_EQ(outcomes_of(result), outcomes_of(expected)) << name << fifths;
      seen += expected.problems.size();
      EXPECT_EQ(numbers(result), numbers(expected));
    }
  }
  EXPECT_GE(seen, 3U);
}

TEST_P(Video, TheReferenceTakesOverLateInAFileAndGivesWhatItWouldHaveGivenAlone) {
  for (const std::string& options : {h264 + "-g 10", open_groups, h264 + "-g 10 -intra-refresh 1",
                                     hevc, std::string("-c:v mpeg2video -bf 2")}) {
    write_file("a.ts", read_file(clip("a.ts", options)) +
                           read_file(clip("b.ts", options + " -s 160x144 -output_ts_offset 6", 4)));
    const std::string whole = read_file(clip("b.ts", options));
    write_file("b.ts", std::string(whole).replace((whole.size() * 9 / 10 / 188 * 188) + 30, 150,
                                                  150, '\0'));
    const Recipe pipeline = reading({"a.ts", "b.ts"}, "every: 0.25s");
    const Outcome alone = run_with(registry, pipeline, {{"threads", "1"}});
    const Outcome result = run_here(pipeline, {{"threads", "4"}, {"chunk_size", "1"}});
    EXPECT_EQ(outcomes_of(result), outcomes_of(alone)) << options;
    EXPECT_EQ(numbers(result), numbers(alone)) << options;
    EXPECT_EQ(seconds(result), seconds(alone)) << options;
    // Leave out the frames that may have been filled in.
    const auto sound = [](std::vector<double> all) {
      all.resize(all.size() - 8);
      return all;
    };
    EXPECT_EQ(sound(means(result)), sound(means(alone))) << options;
  }
}

TEST_P(Video, CodecsThatMayDifferByALevelStayOnTheCpuUnlessAsked) {
  for (const char* codec : {"mpeg2video -bf 2", "mpeg4"}) {
    SCOPED_TRACE(codec);
    expect_as_ffmpeg(clip("a.mov", "-c:v " + std::string(codec), 20), 20, Nvdec::does_not);
    const Outcome asked = read("a.mov", finest, "decoder: nvdec");
    EXPECT_EQ(facts(asked).decoder, on_gpu() ? "nvdec" : "cpu");
    EXPECT_THAT(means(asked),
                testing::Pointwise(testing::DoubleNear(0.5), gray_by_ffmpeg("a.mov").means));
  }
  EXPECT_EQ(facts(read(clip("a.mp4", h264, 2), finest, "decoder: cpu")).decoder, "cpu");
}

TEST_P(Video, GivesTheFramesThatThereAreWhateverTheContainerSuggests) {
  expect_as_ffmpeg(clip("long_audio.mkv", "-f lavfi -i sine=duration=3 -c:a flac " + h264, 7), 7);
  expect_as_ffmpeg(
      clip("uneven.mkv", "-vf 'select=lt(n\\,3)+not(mod(n\\,4))' -fps_mode passthrough " + h264, 9),
      5);
  EXPECT_THAT(seconds(read("uneven.mkv")), ElementsAre(0, 0.1, 0.2, 0.4, 0.8));

  ffmpeg("-i " + clip("art.jpg", "-s 300x300", 1) + " -i " + clip("a.mp4", h264, 4) +
         " -map 0 -map 1 -c copy -disposition:v:0 attached_pic art.mp4");
  expect_as_ffmpeg("art.mp4", 4);
  ffmpeg("-i " + clip("open.mp4", open_groups + ":repeat-headers=1") +
         " -c copy -bsf:v 'noise=drop=lt(n\\,9)' late.ts");
  expect_as_ffmpeg("late.ts", 40, std::nullopt);
  write_file("two.h264",
             read_file(clip("a.h264", "-pix_fmt yuv444p", 3)) + read_file(clip("b.h264", h264, 4)));
  expect_as_ffmpeg("two.h264", 7, Nvdec::does_not);
}

TEST_P(Video, SidesThatAreOddOrCroppedKeepEveryPixelAndNoOther) {
  for (const auto& [path, options] :
       {std::pair<std::string, std::string>{"odd.webm", "-s 161x147 -c:v libvpx-vp9 -cpu-used 8"},
        {"vp8.webm", "-s 162x150 -c:v libvpx -cpu-used 8"},
        {"vp9.webm", "-s 162x150 -c:v libvpx-vp9 -cpu-used 8"},
        {"cropped.mp4", "-s 162x150 " + h264},
        {"hevc.mp4", "-s 162x150 " + hevc},
        {"deep.mp4", "-s 162x150 -pix_fmt yuv420p10le " + hevc},
        {"deep.webm",
         "-s 162x150 -pix_fmt yuv420p10le -color_range pc -c:v libvpx-vp9 -cpu-used 8"}}) {
    const Outcome result = read(clip(path, options, 3));
    EXPECT_EQ(values_of(result, "h")["counts"],
              Value::list_of(plain_histogram(pixels_by_ffmpeg(path, "gray"))))
        << path;
    EXPECT_EQ(facts(result).decoder, on_gpu() && path != "odd.webm" ? "nvdec" : "cpu") << path;
    const Recipe in_colour{"{type: video}", "{c: {type: rgb}, h: {type: histogram}}", {path}};
    EXPECT_EQ(values_of(run_here(in_colour), "h"),
              values_of(run_with(registry, in_colour, finest), "h"))
        << path;
  }
}

TEST_P(Video, TheStatisticsOfAFrameCanBeWorkedOutByHand) {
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

using SharedVideo = InScratchFolder;

TEST_F(SharedVideo, NvdecTakesOverFromTheCpuAtAnyFrame) {
  SKIP_WITHOUT_GPU();
  for (const std::string& path :
       {clip("open.mp4", open_groups), clip("whole.ts", h264 + "-g 10")}) {
    for (const int rounds_on_cpu : {4, 15, 40}) {
      const auto shares = [rounds_on_cpu, round = 0]() mutable {
        return Shares{
            .cpu_jobs = 0, .uses_gpus = ++round > rounds_on_cpu, .least_gain_by_moving = 0};
      };
      const Outcome result = run_with(
          registry,
          {"{type: video}", "{g: {type: gray}, w: {type: write, format: npy}}", {path}, true},
          finest, {.shares = shares});
      EXPECT_EQ(facts(result).decoder, "mixed") << path << rounds_on_cpu;
      EXPECT_TRUE(array_in("out/w/frames.npy", "|u1", {50, clip_size.height, clip_size.width}) ==
                  pixels_by_ffmpeg(path, "gray"))
          << path << rounds_on_cpu;
    }
  }
}

}  // namespace
}  // namespace headrace::test
