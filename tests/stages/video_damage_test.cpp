// Video that is cut short, damaged or no video at all.
#include <filesystem>

#include "tests/stages/video.hpp"
#include "tests/support/shell.hpp"

namespace headrace::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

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
      "real:1.mp4 --device " +
      GetParam());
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

}  // namespace
}  // namespace headrace::test
