// NVDEC, through the driver's own library. FFmpeg's decoders for it never ask whether a picture was
// damaged, and make a new hardware decoder after every seek.
#pragma once

// The loader would print what it cannot find.
#define FFNV_LOG_FUNC(context, ...) static_cast<void>(context)
#define FFNV_DEBUG_LOG_FUNC(context, ...) static_cast<void>(context)
#include <ffnvcodec/dynlink_loader.h>

#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "headrace/module/device.hpp"
#include "stages/video/ffmpeg.hpp"

namespace headrace::video {

/// The hardware decoders of one run. Thread-safe. It must outlive its sessions and their frames.
class Nvdec {
 public:
  /// A session leaves its engine idle while it hands a picture over, or waits for a thread or for
  /// other kernels. A fourth session gains nothing.
  static constexpr std::size_t sessions_per_engine = 3;

  /// A hardware decoder for one codec and size, with a stream of its own. Every call throws
  /// RetryOnCpu if the driver refuses.
  class Session {
   public:
    Session(Nvdec& nvdec, const CUVIDEOFORMAT& format);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    [[nodiscard]] bool can_decode(const CUVIDEOFORMAT& format) const;
    [[nodiscard]] int surfaces() const { return format_.min_num_decode_surfaces; }

    void decode(CUVIDPICPARAMS& picture) const;
    /// Waits for a picture, and throws RetryOnCpu if it is damaged. Unless `frame` is null, it gets
    /// a copy of the pixels, since the hardware needs the surface back.
    void finish(int surface, AVFrame* frame, bool with_chroma) const;

   private:
    Nvdec* nvdec_;
    CUVIDEOFORMAT format_;
    std::unique_ptr<DeviceStream> stream_;
    CUvideodecoder decoder_ = nullptr;
  };

  /// Opens the NVDEC of a GPU. Returns null if the driver or the GPU has no decoder.
  static std::unique_ptr<Nvdec> open(Device& device);
  explicit Nvdec(Device& device);

  [[nodiscard]] std::size_t engines() const { return engines_; }
  /// Returns the NVDEC codec for a stream if it gives exactly the pixels of libavcodec. With
  /// `near_enough`, it also returns codecs whose pixels may differ a little.
  static std::optional<cudaVideoCodec> codec_for(const AVCodecParameters& codec, bool near_enough);
  /// Whether this GPU has that codec, for frames of this size and depth.
  bool can_decode(cudaVideoCodec type, const AVCodecParameters& codec);

  /// Sessions are used again, since one takes far longer to make than a short clip to decode.
  std::unique_ptr<Session> take_session(const CUVIDEOFORMAT& format);
  void give_back(std::unique_ptr<Session> session);

  /// Returns a copy on the GPU of constant `tables`. It is made once, and lasts as long as this
  /// object.
  Plane copy_of(const Plane& tables);

  [[nodiscard]] const CuvidFunctions& cuvid() const { return *cuvid_; }
  void activate() const { device_->activate(); }

 private:
  CUVIDDECODECAPS abilities(cudaVideoCodec codec, unsigned more_bits);

  Device* device_;
  const CudaFunctions* cuda_ = nullptr;
  const CuvidFunctions* cuvid_ = nullptr;
  std::size_t engines_ = 0;
  BlockPool frames_;
  /// Sessions are made one at a time, since any that are made side by side are all ready only when
  /// the last is.
  std::mutex making_;
  std::mutex mutex_;
  std::map<std::pair<cudaVideoCodec, unsigned>, CUVIDDECODECAPS> abilities_;
  std::list<std::unique_ptr<Session>> idle_;
  std::map<const std::uint8_t*, Block> copies_;
};

/// How many bits a sample has beyond 8, in a stream that codec_for() accepts.
inline unsigned more_bits_of(const AVCodecParameters& codec) {
  return codec.format == AV_PIX_FMT_YUV420P10LE ? 2 : 0;
}

/// Throws RetryOnCpu unless `status` is CUDA_SUCCESS.
void check_nvdec(CUresult status, const char* action);

}  // namespace headrace::video
