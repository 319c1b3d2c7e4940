// headrace_nvdec_ceiling FILE NVDEC_STREAMS CPU_STREAMS
//
// Prints the frames a second that FFmpeg gets out of NVDEC and the cores at once, with nothing else
// to do: the packets are in memory, the decoders are warm, and no frame is read.
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <latch>
#include <string>
#include <thread>
#include <vector>

namespace {

int checked(int status, const char* action) {
  if (status >= 0) return status;
  std::cerr << "cannot " << action << "\n";
  std::_Exit(1);
}

/// It lives as long as the process.
struct Clip {
  const AVCodecParameters* codec = nullptr;
  std::vector<AVPacket*> packets;

  explicit Clip(const char* path) {
    AVFormatContext* format = nullptr;
    checked(avformat_open_input(&format, path, nullptr, nullptr), "open the file");
    const int stream = checked(av_find_best_stream(format, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0),
                               "find its video");
    codec = format->streams[stream]->codecpar;
    for (AVPacket* packet = av_packet_alloc(); av_read_frame(format, packet) >= 0;
         packet = av_packet_alloc()) {
      if (packet->stream_index == stream) packets.push_back(packet);
    }
  }
};

/// On this thread if `gpu` is null.
[[noreturn]] void decode_for_ever(const Clip& clip, AVBufferRef* gpu, std::latch& warm,
                                  std::atomic<long>& frames) {
  AVCodecContext* const decoder =
      avcodec_alloc_context3(avcodec_find_decoder(clip.codec->codec_id));
  checked(avcodec_parameters_to_context(decoder, clip.codec), "set up a decoder");
  if (gpu != nullptr) decoder->hw_device_ctx = av_buffer_ref(gpu);
  checked(avcodec_open2(decoder, nullptr, nullptr), "open a decoder");
  AVFrame* const frame = av_frame_alloc();
  for (std::size_t sent = 0;; ++sent) {
    checked(avcodec_send_packet(decoder, clip.packets[sent % clip.packets.size()]), "decode");
    for (; avcodec_receive_frame(decoder, frame) == 0; ++frames) {
      checked(gpu == nullptr || frame->format == AV_PIX_FMT_CUDA ? 0 : -1, "decode it on NVDEC");
    }
    if (sent == 10) warm.count_down();
  }
}

}  // namespace

int main(int argc, char** argv) try {
  checked(argc == 4 ? 0 : -1, "run with other arguments than FILE NVDEC_STREAMS CPU_STREAMS");
  const Clip clip(argv[1]);
  const int on_nvdec = std::stoi(argv[2]);
  const int streams = on_nvdec + std::stoi(argv[3]);
  AVBufferRef* gpu = nullptr;
  checked(av_hwdevice_ctx_create(&gpu, AV_HWDEVICE_TYPE_CUDA, nullptr, nullptr, 0),
          "start the GPU");
  std::latch warm(streams);
  std::atomic<long> frames = 0;
  for (int i = 0; i < streams; ++i)
    std::thread([&, i] {
      decode_for_ever(clip, i < on_nvdec ? gpu : nullptr, warm, frames);
    }).detach();
  warm.wait();
  const auto start = std::chrono::steady_clock::now();
  frames = 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(2500));
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::cout << static_cast<double>(frames) / seconds.count() << "\n" << std::flush;
  std::_Exit(0);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
