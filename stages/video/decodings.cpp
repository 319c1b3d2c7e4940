#include "stages/video/decodings.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <algorithm>

#include "headrace/io/machine.hpp"
#include "stages/video/cpu_decoder.hpp"
#include "stages/video/nvdec_decoder.hpp"

namespace headrace::video {
namespace {

/// A decoder's memory, in frames: 16 references, the frames that wait to be shown, and motion
/// vectors.
constexpr std::uint64_t frames_per_decoder = 24;
constexpr std::uint64_t frames_per_decoder_thread = 3;
/// This is FFmpeg's own limit on a decoder's threads.
constexpr std::size_t most_decoder_threads = 16;
/// The threads to allow for each worker: itself, and its share of the decoders' threads and of the
/// threads that drive them.
constexpr std::size_t threads_per_worker = 3;
/// The expected speed of one NVDEC session while others are at work: in pixels a second for large
/// frames, and in frames a second for small ones.
constexpr double session_pixel_rate = 0.9e9;
constexpr double session_frame_rate = 2000;
/// The GPU memory to allow for each session. The driver allocates a session's surfaces by itself,
/// which take about a third of this at 1080p.
constexpr std::uint64_t gpu_bytes_per_session = 256 << 20;

std::uint64_t frame_bytes(const VideoFile& file) {
  const LoggedError ignored;
  const AVCodecParameters& codec = *file.codec;
  const int bytes =
      av_image_get_buffer_size(AVPixelFormat(codec.format), codec.width, codec.height, 1);
  return std::max<std::uint64_t>(std::max(bytes, 0), file.size().pixels());
}

}  // namespace

Decodings::Decodings(const SourceSetup& setup)
    : setup_(&setup),
      has_room_for_threads_(threads_that_fit(threads_per_worker * setup.threads) ==
                            threads_per_worker * setup.threads) {}

Decoding Decodings::on_the_cpu(const VideoFile& file, std::size_t threads) const {
  const std::uint64_t frames = frames_per_decoder + (frames_per_decoder_thread * (threads - 1));
  Needs needs = setup_->needs_for(file.shape, frames * frame_bytes(file));
  // A chunk holds on to all the planes of a decoder's frame, whichever are read.
  needs.chunk_memory =
      std::min(needs.chunk_memory + frame_bytes(file), setup_->memory - needs.memory);
  return {[threads](const VideoFile& of) { return make_cpu_decoder(of, threads); }, needs};
}

std::optional<Decoding> Decodings::threaded(const std::shared_ptr<const VideoFile>& file,
                                            const Needs& reference, std::size_t threads) const {
  if (!has_room_for_threads_) return std::nullopt;
  const std::uint64_t spare = (setup_->memory - reference.memory - reference.chunk_memory) / 2;
  threads = std::min<std::uint64_t>({threads, most_decoder_threads,
                                     spare / (frames_per_decoder_thread * frame_bytes(*file) + 1)});
  return threads > 1 ? std::optional(on_the_cpu(*file, threads)) : std::nullopt;
}

std::size_t Decodings::threads_for_each(std::size_t pieces) const {
  const std::size_t cores =
      setup_->threads /
      (setup_->is_read_in_order ? 1 : (setup_->stretch.end() - setup_->stretch.first()) * pieces);
  return cores > 1 ? cores + 1 : 1;
}

// NVDEC overlooks a little of the damage that the CPU sees.
bool Decodings::may_use_nvdec() const {
  const Value& decoder = setup_->options["decoder"];
  return decoder == "nvdec" || (decoder == "auto" && !setup_->must_find_damage);
}

std::size_t Decodings::add_device(Device& device) {
  std::unique_ptr<Nvdec> nvdec = may_use_nvdec() ? Nvdec::open(device) : nullptr;
  const std::size_t engines = nvdec ? nvdec->engines() : 0;
  const std::scoped_lock lock(mutex_);
  nvdecs_[&device] = std::move(nvdec);
  return std::min<std::uint64_t>(Nvdec::sessions_per_engine * engines,
                                 device.free_memory() / gpu_bytes_per_session);
}

// Which frames a GPU decodes depends on timing unless it decodes them all, so only then may they
// differ from the CPU's.
std::optional<cudaVideoCodec> Decodings::nvdec_codec(const VideoFile& file) const {
  if (setup_->has_gpu == nullptr || !may_use_nvdec()) return std::nullopt;
  return Nvdec::codec_for(*file.codec,
                          setup_->only_on_gpus && setup_->options["decoder"] == "nvdec");
}

double Decodings::gpu_rate(const VideoFile& file) const {
  if (!nvdec_codec(file)) return 0;
  // Headrace's engine counts only the selected frames, so the rate is scaled by their share.
  const auto wanted =
      static_cast<double>(std::ranges::count_if(file.index, &IndexedFrame::is_wanted));
  return std::min(session_pixel_rate,
                  session_frame_rate * static_cast<double>(file.size().pixels())) *
         (wanted + 1) / static_cast<double>(file.index.size() + 1);
}

std::optional<Decoding> Decodings::on_a_gpu(const std::shared_ptr<const VideoFile>& file,
                                            const Needs& needs, Device& device) const {
  const std::scoped_lock lock(mutex_);
  Nvdec* const nvdec = nvdecs_.at(&device).get();
  const std::optional<cudaVideoCodec> codec = nvdec_codec(*file);
  if (!codec || !nvdec->can_decode(*codec, *file->codec)) return std::nullopt;
  return Decoding{[nvdec, codec = *codec](const VideoFile& of) {
                    return make_nvdec_decoder(of, *nvdec, codec);
                  },
                  needs};
}

}  // namespace headrace::video
