// `write` with shots.
#include <cmath>
#include <cstring>
#include <sstream>

#include "tests/stages/video/footage.hpp"

namespace headrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class WrittenClips : public InScratchFolder {
 protected:
  /// Cuts a file into parts of `seconds`. Returns the first frame, the frames and the file of each.
  std::vector<std::tuple<std::size_t, std::size_t, std::string>> cut(
      const std::string& path, const std::string& options, double seconds = 0.7,
      const std::string& keep = "shot > 0", const Settings& settings = {{"threads", "3"}}) {
    const std::string stages = fmt::format(
        "s: {{type: shots, threshold: 999, max_length: {}}}, f: {{type: filter, keep: '{}'}}, w: "
        "{{type: write, preset: ultrafast, {}}}, "
        "t: {{type: table, columns: [first_frame, frames, file]}}",
        seconds, keep, options);
    std::vector<std::tuple<std::size_t, std::size_t, std::string>> all;
    for (const std::string& row :
         rows_shown(run_with(registry, on_video(stages, {path}), settings), "t")) {
      auto& [first, frames, file] = all.emplace_back();
      std::istringstream(row) >> first >> frames >> file;
      file.insert(0, "out/w/");
    }
    return all;
  }

  static std::string probed(const std::string& file, const std::string& entries,
                            const char* stream = "v") {
    return shell(fmt::format("ffprobe -v error -select_streams {} -show_entries {} -of "
                             "default=nk=1:nw=1 {} | xargs echo -n",
                             stream, entries, file))
        .out;
  }

  void expect_exact_clips(const std::string& path, const std::string& keep, std::size_t clips,
                          double seconds = 0.7) {
    SCOPED_TRACE(path + ' ' + keep);
    const std::string frames = pixels_by_ffmpeg(path, "yuv420p");
    const std::size_t size = clip_size.pixels() * 3 / 2;
    const auto all = cut(path, "quality: 100", seconds, keep);
    EXPECT_EQ(all.size(), clips);
    for (const auto& [first, count, file] : all)
      EXPECT_TRUE(pixels_by_ffmpeg(file, "yuv420p") == frames.substr(first * size, count * size))
          << file;
  }

  /// The time at which the sound of a file first gets loud, and its length.
  static std::pair<double, double> beep_in(const std::string& file) {
    const std::string bytes =
        shell("ffmpeg -v error -i " + file + " -ac 1 -ar 8000 -f f32le -").out;
    std::vector<float> samples(bytes.size() / sizeof(float));
    std::memcpy(samples.data(), bytes.data(), bytes.size());
    const auto loud =
        std::ranges::find_if(samples, [](float sample) { return std::abs(sample) > 0.2; });
    return {static_cast<double>(loud - samples.begin()) / 8000,
            std::stod(probed(file, "stream=duration", "a"))};
  }
};

TEST_F(WrittenClips, SlowEachHasExactlyTheFramesOfItsShot) {
  for (const auto& [path, options] : {std::pair<std::string, std::string>{"a.mp4", open_groups},
                                      {"b.mkv", hevc},
                                      {"c.ts", open_groups},
                                      {"d.avi", "-c:v mpeg4 -bf 2"},
                                      {"e.mpg", "-c:v mpeg2video -bf 2 -strict -1"},
                                      {"f.h264", h264 + "-g 8"},
                                      {"g.webm", "-c:v libvpx -g 12"},
                                      {"h.y4m", ""}}) {
    clip(path, options);
    expect_exact_clips(path, "shot > 0", 8);
    expect_exact_clips(path, "shot in [3, 8]", 2);
  }
  expect_exact_clips(clip("long.mp4", open_groups, 500), "shot % 23 == 0", 3);
  expect_exact_clips(clip("one.mp4", h264, 1), "shot > 0", 1);
  write_file("joined.ts", read_file("c.ts") + read_file("c.ts"));
  expect_exact_clips("joined.ts", "shot > 6", 9);
}

TEST_F(WrittenClips, HaveTheirFramesWhereTimesRepeat) {
  clip("a.mkv", "-vf 'setpts=(N-gte(N\\,7))/10/TB' -fps_mode passthrough -c:v ffv1", 20);
  expect_exact_clips("a.mkv", "shot > 1", 2);
}

TEST_F(WrittenClips, KeepTheTimesOfAVariableFrameRate) {
  clip("a.mkv",
       "-vf 'select=not(between(n\\,12\\,14))*not(between(n\\,18\\,19))' -fps_mode passthrough " +
           h264,
       25);
  const std::string second = std::get<2>(cut("a.mkv", "", 1).at(1));
  EXPECT_EQ(probed(second, "frame=pts_time"), "0.000000 0.100000 0.500000 0.600000 0.700000");
  EXPECT_EQ(probed(second, "stream=duration"), "1.000000");
  EXPECT_EQ(probed(std::get<2>(cut("a.mkv", "frame_rate: 4", 1).at(1)), "frame=pts_time"),
            "0.000000 0.250000 0.500000 0.750000");
}

TEST_F(WrittenClips, SlowHaveTheirSoundInStepWithThePicture) {
  // Each second has a beep, a little later in it than the one before.
  const std::string inputs =
      "-f lavfi -i testsrc2=s=64x48:r=25:d=40 -f lavfi -i "
      "\"aevalsrc='0.8*sin(3000*t)*between(mod(t,1)-floor(t)/100,0.2,0.4)':d=39:s=44100\" ";
  for (const auto& [path, options] : {std::pair<std::string, std::string>{"a.mp4", "-c:a aac"},
                                      {"b.mkv", "-c:a libopus -ac 2"},
                                      {"c.ts", "-c:a ac3 -ac 6"},
                                      {"d.mov", "-c:a pcm_s16le -ar 37000"}}) {
    SCOPED_TRACE(path);
    ffmpeg(inputs + h264 + "-g 30 " + options + ' ' + path);
    const auto all = cut(path, "", 1, "shot in [1, 2, 3, 36, 40]");
    ASSERT_EQ(all.size(), 5);
    for (const auto& [first, frames, file] : all) {
      const auto [beep, length] = beep_in(file);
      EXPECT_NEAR(length, 1, 0.002) << file;
      // The sound ends before the last shot, which is silent.
      EXPECT_NEAR(std::min(beep, 1.0), first < 975 ? 0.2 + (static_cast<double>(first) / 2500) : 1,
                  0.012)
          << file;
    }
  }
  EXPECT_EQ(probed(std::get<2>(cut("a.mp4", "sound: false", 1, "shot == 1").at(0)),
                   "stream=codec_name", "a"),
            "");
}

TEST_F(WrittenClips, SlowKeepSoundThatStartsLateInAStreamWithNoHeader) {
  const std::string beeps =
      "-f lavfi -i \"aevalsrc='0.8*sin(3000*t)*between(mod(t,1),0.5,0.7)':d=4\" ";
  const auto picture = [](int seconds) {
    return "-f lavfi -i testsrc2=s=64x48:r=25:d=" + std::to_string(seconds) + ' ';
  };
  ffmpeg(picture(100) + h264 + "silent.ts");
  ffmpeg(picture(4) + beeps + h264 + "-c:a aac loud.ts");
  write_file("joined.ts", read_file("silent.ts") + read_file("loud.ts") + read_file("silent.ts"));
  const std::string late = picture(110) + "-itsoffset 100 " + beeps + "-max_interleave_delta 0 ";
  ffmpeg(late + h264 + "-c:a aac late.ts");
  ffmpeg(late + h264 + "-c:a aac late.flv");
  ffmpeg(late + "-c:v mpeg2video -c:a mp2 late.mpg");
  for (const std::string path : {"joined.ts", "late.ts", "late.flv", "late.mpg"}) {
    const auto all = cut(path, "", 1, "shot in [2, 102, 103]");
    ASSERT_EQ(all.size(), 3) << path;
    for (const auto& [first, frames, file] : all)
      EXPECT_NEAR(std::min(beep_in(file).first, 1.0), first < 2500 ? 1 : 0.5, 0.04)
          << path << first;
  }
}

TEST_F(WrittenClips, TakeTwoOfManyChannelsAndSayWhereTheSoundIsLost) {
  write_file("sound.raw", std::string(160'000, 'x'));
  ffmpeg("-i " + clip("a.mp4", h264, 5) + " -f s16le -ar 8000 -ac 10 -i sound.raw -c copy b.mkv");
  EXPECT_EQ(probed(std::get<2>(cut("b.mkv", "").at(0)), "stream=channels", "a"), "2");

  const auto recording = [](const std::string& codec) {
    ffmpeg("-f lavfi -i testsrc2=s=64x48:d=8 -f lavfi -i sine=d=8 " + h264 + "-c:a " + codec +
           " part.ts");
    return read_file("part.ts");
  };
  write_file("c.ts", recording("aac") + recording("mp2"));
  const Outcome result = run_with(
      registry,
      on_video("s: {type: shots, max_length: 4}, w: {type: write, preset: ultrafast}", {"c.ts"}));
  EXPECT_THAT(result.stages.at(1).report.notes,
              ElementsAre(HasSubstr("of its clips with no sound")));
}

TEST_F(WrittenClips, AreCroppedScaledAndTurned) {
  made_by("testsrc2=s=128x96:r=10:d=0.3,pad=192:144:40:10", "a.mp4", h264 + "-qp 0");
  set_display_matrix("a.mp4", 0, 1, -1, 0);
  const auto only_clip = [this](const std::string& options, const char* path = "a.mp4") {
    return std::get<2>(cut(path, options).at(0));
  };
  EXPECT_TRUE(pixels_by_ffmpeg(only_clip("crf: 0, crop: borders"), "yuv420p") ==
              pixels_by_ffmpeg("a.mp4", "yuv420p", "-vf crop=96:128:38:40"));
  EXPECT_TRUE(pixels_by_ffmpeg(only_clip("crf: 0, crop: [9, 20, 101, 999]"), "yuv420p") ==
              pixels_by_ffmpeg("a.mp4", "yuv420p", "-vf crop=90:172:10:20"));
  EXPECT_EQ(probed(only_clip("crop: borders, height: 64"), "stream=width,height"), "48 64");
  made_by("testsrc2=s=90x61:d=0.1,setsar=2,format=rgb24");
  EXPECT_EQ(probed(only_clip("", "a.mkv"), "stream=width,height,pix_fmt"), "180 60 yuv420p");
}

TEST_F(WrittenClips, SlowEveryCodecCanBeLossless) {
  clip("a.mp4", h264, 3);
  for (const std::string codec : {"hevc", "vp9", "av1"}) {
    const std::string file = std::get<2>(cut("a.mp4", "quality: 100, codec: " + codec).at(0));
    EXPECT_EQ(probed(file, "stream=codec_name"), codec);
    EXPECT_TRUE(pixels_by_ffmpeg(file, "yuv420p") == pixels_by_ffmpeg("a.mp4", "yuv420p")) << codec;
    EXPECT_EQ(cut(clip("b.mp4", h264, 13), "codec: " + codec, 0.2).size(), 7);
  }
}

TEST_F(WrittenClips, OfBlackAndOfDamagedShotsPlay) {
  EXPECT_EQ(probed(std::get<2>(cut(made_by("color=black:s=64x48:d=0.4"), "crop: borders").at(0)),
                   "stream=width,nb_frames"),
            "64 10");
  std::string bytes = read_file(clip("a.mp4", h264 + "-g 10 -qp 5"));
  write_file("a.mp4", bytes.replace(bytes.size() / 2, 600, 600, '\0'));
  const auto damaged = cut("a.mp4", "", 0.7, "damaged");
  EXPECT_FALSE(damaged.empty());
  for (const auto& [first, frames, file] : damaged) {
    EXPECT_EQ(shell("ffmpeg -v error -i " + file + " -f null -").err, "");
    EXPECT_EQ(probed(file, "stream=nb_frames"), std::to_string(frames));
  }
}

TEST_F(WrittenClips, MistakesAreNamed) {
  const auto refusal = [this](const std::string& stages) {
    return refusals_of([&] { load(registry, on_video(stages)); });
  };
  EXPECT_THAT(refusal("w: {type: write, format: mp4}"),
              ElementsAre(HasSubstr("put a stage of the type shots above it")));
  EXPECT_THAT(refusal("w: {type: write, codec: hevc}"),
              ElementsAre(HasSubstr("only for the clips of shots")));
  EXPECT_THAT(refusal("s: {type: shots}, w: {type: write, format: png}"),
              ElementsAre(HasSubstr("must be mp4")));
  EXPECT_THAT(refusal("s: {type: shots}, w: {type: write, width: 33}"),
              ElementsAre(HasSubstr("must be even")));
  EXPECT_THAT(
      [&] { cut(clip("a.mp4", h264, 2), "width: 4000", 1, "shot > 0", {{"memory", "256MiB"}}); },
      fails_with("raise --memory to"));
}

TEST_F(WrittenClips, AMissingEncoderIsNamedBeforeAnythingIsRead) {
  write_file("a.mp4", "no video");
  write_file("job.yaml",
             "source: {type: video, paths: a.mp4}\nstages: {s: {type: shots}, w: {type: write, "
             "codec: hevc}}");
  const Ended ended = shell(
      "ASAN_OPTIONS=verify_asan_link_order=0 "
      "LD_PRELOAD=$TEST_PROGRAMS/../lib/libtest_codec_shim.so "
      "headrace run job.yaml --out out");
  EXPECT_EQ(ended.code, 2);
  EXPECT_THAT(ended.err, HasSubstr("built without libx265"));
  EXPECT_THAT(ended.err, testing::Not(HasSubstr("a.mp4")));
}

}  // namespace
}  // namespace headrace::test
