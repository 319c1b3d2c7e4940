#include "stages/video/nvdec.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "stages/video/decoder.hpp"

namespace headrace::video {
namespace {

/// The limit on the pool of GPU frames. Idle frames beyond it are freed when another size is
/// needed.
constexpr std::uint64_t frame_pool_bytes = std::uint64_t{1} << 30;

Size shown_size(const CUVIDEOFORMAT& format) {
  const auto& [left, top, right, bottom] = format.display_area;
  return {static_cast<std::size_t>(right - left), static_cast<std::size_t>(bottom - top)};
}

/// Makes `frame` own `block`.
void attach(Block block, std::size_t size, AVFrame& frame) {
  auto owner = std::make_unique<Block>(std::move(block));
  const auto release = [](void* opaque, std::uint8_t* /*data*/) {
    delete static_cast<Block*>(opaque);
  };
  frame.buf[0] = allocated(
      av_buffer_create(owner->get(), size, release, owner.get(), AV_BUFFER_FLAG_READONLY));
  frame.data[0] = owner.release()->get();
}

}  // namespace

void check_nvdec(CUresult status, const char* action) {
  if (status != CUDA_SUCCESS)
    throw RetryOnCpu(fmt::format("NVDEC could not {}: error {}", action, +status));
}

Nvdec::Session::Session(Nvdec& nvdec, const CUVIDEOFORMAT& format)
    : nvdec_(&nvdec), format_(format), stream_(nvdec.device_->make_stream()) {
  const auto& [left, top, right, bottom] = format.display_area;
  CUVIDDECODECREATEINFO wanted{};
  wanted.CodecType = format.codec;
  wanted.ChromaFormat = cudaVideoChromaFormat_420;
  wanted.ulWidth = format.coded_width;
  wanted.ulHeight = format.coded_height;
  wanted.display_area = {static_cast<short>(left), static_cast<short>(top),
                         static_cast<short>(right), static_cast<short>(bottom)};
  wanted.ulTargetWidth = shown_size(format).width;
  wanted.ulTargetHeight = shown_size(format).height;
  wanted.bitDepthMinus8 = format.bit_depth_luma_minus8;
  wanted.OutputFormat =
      wanted.bitDepthMinus8 == 0 ? cudaVideoSurfaceFormat_NV12 : cudaVideoSurfaceFormat_P016;
  wanted.DeinterlaceMode = cudaVideoDeinterlaceMode_Weave;
  wanted.ulCreationFlags = cudaVideoCreate_PreferCUVID;
  wanted.ulNumDecodeSurfaces = surfaces();
  wanted.ulNumOutputSurfaces = 1;
  check_nvdec(nvdec.cuvid().cuvidCreateDecoder(&decoder_, &wanted), "make a decoder");
}

Nvdec::Session::~Session() { nvdec_->cuvid().cuvidDestroyDecoder(decoder_); }

bool Nvdec::Session::can_decode(const CUVIDEOFORMAT& format) const {
  return format.codec == format_.codec &&
         format.bit_depth_luma_minus8 == format_.bit_depth_luma_minus8 &&
         format.coded_width == format_.coded_width && format.coded_height == format_.coded_height &&
         format.min_num_decode_surfaces <= surfaces() &&
         std::memcmp(&format.display_area, &format_.display_area, sizeof format.display_area) == 0;
}

void Nvdec::Session::decode(CUVIDPICPARAMS& picture) const {
  check_nvdec(nvdec_->cuvid().cuvidDecodePicture(decoder_, &picture), "decode a picture");
}

void Nvdec::Session::finish(int surface, AVFrame* frame, bool with_chroma) const {
  const CuvidFunctions& cuvid = nvdec_->cuvid();
  CUVIDPROCPARAMS how{};
  how.progressive_frame = 1;
  how.output_stream = stream_->handle();
  CUdeviceptr pixels = 0;
  unsigned pitch = 0;
  check_nvdec(cuvid.cuvidMapVideoFrame(decoder_, surface, &pixels, &pitch, &how), "map a picture");
  const auto unmap = [&](CUdeviceptr* mapped) { cuvid.cuvidUnmapVideoFrame(decoder_, *mapped); };
  const std::unique_ptr<CUdeviceptr, decltype(unmap)> mapped(&pixels, unmap);

  if (frame != nullptr) {
    const std::size_t luma_bytes = pitch * shown_size(format_).height;
    const std::size_t bytes = with_chroma ? luma_bytes / 2 * 3 : luma_bytes;
    attach(nvdec_->frames_.take(bytes), bytes, *frame);
    frame->data[1] = with_chroma ? frame->data[0] + luma_bytes : nullptr;
    frame->linesize[0] = frame->linesize[1] = static_cast<int>(pitch);
    check_nvdec(nvdec_->cuda_->cuMemcpyDtoDAsync(reinterpret_cast<CUdeviceptr>(frame->data[0]),
                                                 pixels, bytes, stream_->handle()),
                "copy a picture");
  }
  stream_->mark();
  stream_->wait();

  CUVIDGETDECODESTATUS report{};  // The call fails for codecs that report no status.
  if (cuvid.cuvidGetDecodeStatus(decoder_, surface, &report) == CUDA_SUCCESS &&
      report.decodeStatus >= cuvidDecodeStatus_Error) {
    throw RetryOnCpu("NVDEC found a picture damaged");
  }
}

std::unique_ptr<Nvdec> Nvdec::open(Device& device) {
  auto nvdec = std::make_unique<Nvdec>(device);
  return nvdec->engines() > 0 ? std::move(nvdec) : nullptr;
}

Nvdec::Nvdec(Device& device)
    : device_(&device),
      frames_(std::bind_front(&Device::allocate, &device),
              std::min(frame_pool_bytes, device.free_memory() / 8)) {
  // Like modules, the driver's libraries are never unloaded.
  static const auto libraries = [] {
    std::pair<CudaFunctions*, CuvidFunctions*> loaded;
    if (cuda_load_functions(&loaded.first, nullptr) == 0)
      cuvid_load_functions(&loaded.second, nullptr);
    return loaded;
  }();
  std::tie(cuda_, cuvid_) = libraries;
  if (cuvid_ == nullptr) return;
  const CUVIDDECODECAPS h264 = abilities(cudaVideoCodec_H264, 0);
  if (h264.bIsSupported != 0) engines_ = std::max<std::size_t>(1, h264.nNumNVDECs);
}

CUVIDDECODECAPS Nvdec::abilities(cudaVideoCodec codec, unsigned more_bits) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = abilities_.try_emplace({codec, more_bits});
  if (is_new) {
    entry->second.eCodecType = codec;
    entry->second.nBitDepthMinus8 = more_bits;
    entry->second.eChromaFormat = cudaVideoChromaFormat_420;
    activate();
    cuvid_->cuvidGetDecoderCaps(&entry->second);  // If it fails, nothing reads as supported.
  }
  return entry->second;
}

std::optional<cudaVideoCodec> Nvdec::codec_for(const AVCodecParameters& codec, bool near_enough) {
  std::map<AVCodecID, cudaVideoCodec> codecs{{AV_CODEC_ID_H264, cudaVideoCodec_H264},
                                             {AV_CODEC_ID_HEVC, cudaVideoCodec_HEVC},
                                             {AV_CODEC_ID_VP8, cudaVideoCodec_VP8},
                                             {AV_CODEC_ID_VP9, cudaVideoCodec_VP9}};
  // JPEG is left out, since mapping one of its pictures does not wait for that to be decoded.
  if (near_enough) {
    codecs.insert({{AV_CODEC_ID_MPEG2VIDEO, cudaVideoCodec_MPEG2},
                   {AV_CODEC_ID_MPEG4, cudaVideoCodec_MPEG4}});
  }
  // NVDEC does not know H.264's Extended profile, or the lossless coding of High 4:4:4.
  const bool is_rare_profile = codec.codec_id == AV_CODEC_ID_H264 &&
                               (codec.profile == h264_extended || codec.profile == h264_high_444);
  const auto found = codecs.find(codec.codec_id);
  if (found == codecs.end() || is_rare_profile || codec.width % 2 != 0 || codec.height % 2 != 0 ||
      (codec.format != AV_PIX_FMT_YUV420P && codec.format != AV_PIX_FMT_YUVJ420P &&
       more_bits_of(codec) == 0)) {
    return std::nullopt;
  }
  return found->second;
}

bool Nvdec::can_decode(cudaVideoCodec type, const AVCodecParameters& codec) {
  const CUVIDDECODECAPS can = abilities(type, more_bits_of(codec));
  const auto width = static_cast<unsigned>(codec.width);
  const auto height = static_cast<unsigned>(codec.height);
  const bool fits = width >= can.nMinWidth && width <= can.nMaxWidth && height >= can.nMinHeight &&
                    height <= can.nMaxHeight && width * height / 256 <= can.nMaxMBCount;
  return can.bIsSupported != 0 && fits;
}

std::unique_ptr<Nvdec::Session> Nvdec::take_session(const CUVIDEOFORMAT& format) {
  std::unique_ptr<Session> session;
  {
    const std::scoped_lock lock(mutex_);
    auto found =
        std::ranges::find_if(idle_, [&](const auto& idle) { return idle->can_decode(format); });
    // The session that has been idle longest is dropped, so that the idle ones are no more
    // than a run uses at once.
    if (found == idle_.end() && idle_.size() > sessions_per_engine * engines_)
      found = idle_.begin();
    if (found != idle_.end()) {
      session = std::move(*found);
      idle_.erase(found);
    }
  }
  if (session && session->can_decode(format)) return session;
  session.reset();
  const std::scoped_lock one_at_a_time(making_);
  return std::make_unique<Session>(*this, format);
}

Plane Nvdec::copy_of(const Plane& tables) {
  const std::scoped_lock lock(mutex_);
  Block& copy = copies_[tables.data];
  if (!copy) {
    activate();
    Block made = device_->allocate(tables.packed_bytes());
    const std::unique_ptr<DeviceStream> stream = device_->make_stream();
    stream->upload({tables.data, tables.packed_bytes()}, {made.get(), tables.packed_bytes()});
    stream->mark();
    stream->wait();
    copy = std::move(made);
  }
  return Plane::packed(copy.get(), tables.size, tables.channels);
}

void Nvdec::give_back(std::unique_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(session));
}

}  // namespace headrace::video
