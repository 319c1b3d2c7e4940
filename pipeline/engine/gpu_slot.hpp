#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "pipeline/device/device.hpp"
#include "pipeline/engine/job_pool.hpp"
#include "pipeline/io/pages.hpp"
#include "pipeline/timing/device_timer.hpp"

namespace headrace {

/// A job's place in the GPU lane's ring: a stream of its own, a device twin of each of its host
/// buffers, and scratch memory on both sides.
class GpuSlot final : public Gpu {
 public:
  GpuSlot(Device& device, const Buffers& buffers, Carver& on_device, Carver& pinned,
          std::shared_ptr<BlockPool> for_states);

  /// The scratch memory that a slot takes from each side.
  static std::size_t scratch_for(const Buffers& buffers) {
    return buffers.output_bytes.size() * scratch_bytes;
  }

  [[nodiscard]] CUstream_st* stream() const override { return stream_->handle(); }
  [[nodiscard]] DeviceStream& queue() const { return *stream_; }

  Stamps& stamps() { return stamps_; }
  [[nodiscard]] std::uint64_t uploaded_bytes() const { return uploaded_bytes_; }

  [[nodiscard]] std::uint64_t memory() const override { return stage_share_; }
  Buffer room(std::size_t size) override { return device_scratch_.take(size); }
  Block keep(std::size_t size) override;
  void copy(Bytes from, Buffer to) override { stream_->copy(from, to); }

  /// Starts the copy of the source's chunk, but not of frames that are on the device already.
  void upload(ChunkBuilder& pinned);
  void upload(Buffer on_device, const std::function<void(Buffer)>& fill) override;
  /// Starts to bring those of the chunk's frames that are on the device into its own memory.
  void download_frames(ChunkBuilder& pinned);
  /// Starts the copy of a transform's output to the host.
  void download(std::size_t stage, ChunkBuilder& pinned);

  /// Forgets the chunk, once the device is done with it.
  void clear();

  /// The source's chunk on the device, or the output of a stage.
  [[nodiscard]] Chunk chunk(std::optional<std::size_t> stage) const;
  ChunkBuilder& output(std::size_t stage) { return outputs_[stage]; }

  /// Whose calls of fetch() follow. Outside the flow graph they may block, so they go to ordinary
  /// memory.
  void set_caller(std::size_t stage, bool may_block) {
    stage_ = stage;
    may_block_ = may_block;
  }
  /// After a wait, hands each stage what it asked for, and frees the scratch memory.
  void deliver(const StageTree& stages, Times& times);

 private:
  struct Fetch {
    std::size_t stage;
    Buffer copy;
    std::function<void(Buffer)> then;
  };

  void upload_frames(ChunkBuilder& pinned);
  void upload_timed(Bytes pinned, Buffer on_device);

  Buffer take_resident(std::size_t size) override;
  void zero(Buffer on_device) override { stream_->zero(on_device); }
  void copy_back(Bytes on_device, std::function<void(Buffer)> then) override;

  Device* device_;
  std::uint64_t stage_share_;
  Stamps stamps_;
  std::uint64_t uploaded_bytes_ = 0;
  std::shared_ptr<BlockPool> for_states_;
  ChunkBuilder input_;
  std::vector<ChunkBuilder> outputs_;
  ChunkBuilder device_scratch_;
  ChunkBuilder pinned_scratch_;
  std::vector<Block> resident_;
  std::size_t stage_ = 0;
  bool may_block_ = false;
  std::deque<Pages> unpinned_;
  std::vector<Fetch> fetches_;
  std::unique_ptr<DeviceStream> stream_;
};

}  // namespace headrace
