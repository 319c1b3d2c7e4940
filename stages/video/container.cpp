#include "stages/video/container.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "headrace/error.hpp"
#include "headrace/io/input_stream.hpp"

namespace headrace::video {
namespace {

// Only real containers are allowed. Otherwise a playlist or a concat list would have FFmpeg open
// other files, and a text file would decode as pictures of its text.
constexpr const char* containers =
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,nut,dv,rm,ivf,obu,yuv4mpegpipe,gif,h264,hevc,m4v,"
    "mpegvideo,vc1";

/// HEIC and AVIF have the boxes of MP4, and brands of their own.
bool is_heif_picture(const Descriptor& file) {
  std::array<char, 8> type_and_brand{};
  if (pread(file.get(), type_and_brand.data(), type_and_brand.size(), 4) < 0) return false;
  constexpr std::array starts{"ftypheic", "ftypheix", "ftypmif1", "ftypavif"};
  return std::ranges::count(starts, std::string_view(type_and_brand.data(), 8)) > 0;
}

}  // namespace

FormatContext open_container(const Input& input) {
  if (input.type != Input::Type::file) throw InputError("is a pipe; video must be in a file");
  // open_input() also gives a plain message for a missing or forbidden file.
  if (size_of(open_input(input).get()) == 0) throw InputError("is empty");

  AVDictionary* options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "file", 0);
  av_dict_set(&options, "format_whitelist", containers, 0);
  const LoggedError logged;
  AVFormatContext* format = nullptr;
  // Without the prefix, a name with a colon would be taken for a protocol.
  const int status =
      avformat_open_input(&format, ("file:" + input.location()).c_str(), nullptr, &options);
  av_dict_free(&options);
  if (status >= 0) return FormatContext(format);
  if (logged.text().find("whitelist") != std::string::npos) throw InputError("is not a video file");
  if (is_heif_picture(open_input(input)))
    throw InputError("is a still picture; read it with --set source.type=images");
  if (logged.text() == "moov atom not found")
    throw InputError("has no MP4 index, so it is cut short or is not a video file");
  throw InputError("cannot be opened as video: " +
                   (logged.text().empty() ? error_text(status) : logged.text()));
}

bool probe_streams(AVFormatContext& format) {
  std::vector<AVDictionary*> options(format.nb_streams);
  for (AVDictionary*& each : options) av_dict_set_int(&each, "max_pixels", most_pixels, 0);
  const LoggedError of_the_trial_decoder;
  avformat_find_stream_info(&format, options.empty() ? nullptr : options.data());
  for (AVDictionary*& each : options) av_dict_free(&each);
  return !of_the_trial_decoder.text().empty();
}

LateSound LateSound::of(const Input& input) {
  LateSound late{open_container(input)};
  const LoggedError ignored;
  const Packet packet(allocated(av_packet_alloc()));
  for (; late.stream == nullptr && av_read_frame(late.format.get(), packet.get()) >= 0;
       av_packet_unref(packet.get())) {
    const AVStream* const stream = late.format->streams[packet->stream_index];
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO) late.stream = stream;
  }
  if (late.stream != nullptr) probe_streams(*late.format);
  return late;
}

}  // namespace headrace::video
