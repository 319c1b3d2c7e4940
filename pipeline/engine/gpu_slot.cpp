#include "pipeline/engine/gpu_slot.hpp"

#include <utility>

namespace headrace {
namespace {

/// Lays out in the empty `target` a chunk like `chunk`, and returns where its data must go.
Buffer mirror(const Chunk& chunk, ChunkBuilder& target) {
  const Buffer data = target.space().first(chunk.data.size());
  for (const Segment& segment : chunk.segments) {
    target.add(segment.input, segment.position, segment.data.size());
  }
  return data;
}

}  // namespace

GpuSlot::GpuSlot(Device& device, const Buffers& buffers, Carver& on_device, Carver& pinned)
    : device_(&device),
      input_(on_device.take(buffers.chunk_bytes)),
      outputs_(on_device.take_builders(buffers.output_bytes)),
      device_scratch_(on_device.take(scratch_for(buffers))),
      pinned_scratch_(pinned.take(scratch_for(buffers))),
      free_device_scratch_(device_scratch_),
      free_pinned_scratch_(pinned_scratch_),
      stream_(device.make_stream()) {}

void GpuSlot::upload(const Chunk& pinned) {
  input_.clear();
  for (ChunkBuilder& output : outputs_) output.clear();
  stream_->upload(pinned.data, mirror(pinned, input_));
}

void GpuSlot::download(std::size_t stage, ChunkBuilder& pinned) {
  const Chunk output = outputs_[stage].chunk();
  stream_->download(output.data, mirror(output, pinned));
}

Chunk GpuSlot::chunk(std::optional<std::size_t> stage) const {
  return (stage ? outputs_[*stage] : input_).chunk();
}

void GpuSlot::deliver(const StageTree& stages) {
  for (const Fetch& fetch : std::exchange(fetches_, {})) {
    stages.as_stage(fetch.stage, [&] { fetch.then(fetch.copy); });
  }
  unpinned_.clear();
  free_device_scratch_ = Carver(device_scratch_);
  free_pinned_scratch_ = Carver(pinned_scratch_);
}

Buffer GpuSlot::take_scratch(std::size_t size) {
  const Buffer memory = free_device_scratch_.take(size);
  stream_->zero(memory);
  return memory;
}

Buffer GpuSlot::take_resident(std::size_t size) {
  const Buffer memory = device_->allocate(size);
  stream_->zero(memory);
  return memory;
}

void GpuSlot::copy_back(Bytes on_device, std::function<void(Buffer)> then) {
  const Buffer copy = may_block_ ? unpinned_.emplace_back(on_device.size()).bytes()
                                 : free_pinned_scratch_.take(on_device.size());
  stream_->download(on_device, copy);
  fetches_.push_back({.stage = stage_, .copy = copy, .then = std::move(then)});
}

}  // namespace headrace
