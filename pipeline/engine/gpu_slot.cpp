#include "pipeline/engine/gpu_slot.hpp"

#include <utility>

#include "pipeline/io/cached_copy.hpp"

namespace headrace {
namespace {

/// Lays out in the empty `target` a chunk like `chunk`, and returns where its data must go.
Buffer mirror(const Chunk& chunk, ChunkBuilder& target) {
  target.reserve(chunk.data.size());
  target.documents().assign(chunk.documents.begin(), chunk.documents.end());
  const Buffer data = target.space().first(chunk.data.size());
  for (const Segment& segment : chunk.segments) {
    target.add_like(segment).first_document = segment.first_document;
    target.add(segment.input, segment.position, segment.data.size()).documents = segment.documents;
  }
  return data;
}

void pack(const Plane& plane, Buffer to) {
  if (plane.stride == plane.row_bytes()) return copy_through_cache({plane.data, to.size()}, to);
  for (std::size_t y = 0; y < plane.size.height; ++y) {
    copy_through_cache({plane.at(0, y), plane.row_bytes()}, to.subspan(y * plane.row_bytes()));
  }
}

}  // namespace

GpuSlot::GpuSlot(Device& device, const Buffers& buffers, Carver& on_device, Carver& pinned,
                 std::shared_ptr<BlockPool> for_states)
    : device_(&device),
      stage_share_(buffers.stage_share),
      for_states_(std::move(for_states)),
      input_(on_device.take(buffers.chunk_bytes)),
      outputs_(on_device.take_each(buffers.output_bytes)),
      device_scratch_(on_device.take(scratch_for(buffers))),
      pinned_scratch_(pinned.take(scratch_for(buffers))),

      stream_(device.make_stream()) {}

void GpuSlot::upload(ChunkBuilder& pinned) {
  const Chunk chunk = pinned.chunk();
  if (!chunk.frames.empty()) return upload_frames(pinned);
  upload_timed(chunk.data, mirror(chunk, input_));
}

void GpuSlot::upload_timed(Bytes pinned, Buffer on_device) {
  uploaded_bytes_ += pinned.size();
  stamps_.around(Part::upload, pinned.size(), [&] { stream_->upload(pinned, on_device); });
}

void GpuSlot::upload(Buffer on_device, const std::function<void(Buffer)>& fill) {
  const Buffer pinned = pinned_scratch_.take(on_device.size());
  stamps_.apart([&] {
    fill(pinned);
    if (!pinned.empty()) upload_timed(pinned, on_device);
  });
}

// The planes are packed into the pinned buffer, so that one copy takes them all.
void GpuSlot::upload_frames(ChunkBuilder& pinned) {
  std::size_t size = 0;
  for (const Frame& frame : pinned.frames()) {
    if (!frame.is_on_device) size += frame.picture.packed_bytes();
  }
  const Buffer packed = pinned.take(size);
  const Buffer on_device = input_.take(size);
  std::size_t offset = 0;
  for (Frame frame : pinned.frames()) {
    for (Plane* const plane : frame.picture.planes()) {
      if (!*plane || frame.is_on_device) continue;
      pack(*plane, packed.subspan(offset, plane->packed_bytes()));
      *plane = Plane::packed(&on_device[offset], plane->size, plane->channels);
      offset += plane->packed_bytes();
    }
    frame.is_on_device = true;
    input_.add(frame);
  }
  if (size > 0) upload_timed(packed, on_device);
}

void GpuSlot::download_frames(ChunkBuilder& pinned) {
  for (Frame& frame : pinned.frames()) {
    if (!std::exchange(frame.is_on_device, false)) continue;
    for (Plane* const plane : frame.picture.planes()) {
      if (!*plane) continue;
      const Canvas copy = pinned.canvas(plane->size, plane->channels);
      stream_->download(*plane, copy);
      *plane = copy.read_only();
    }
  }
}

void GpuSlot::download(std::size_t stage, ChunkBuilder& pinned) {
  const Chunk output = outputs_[stage].chunk();
  if (output.frames.empty()) return stream_->download(output.data, mirror(output, pinned));
  for (const Frame& frame : output.frames) pinned.add(frame);
  download_frames(pinned);
}

void GpuSlot::clear() {
  input_.clear();
  for (ChunkBuilder& output : outputs_) output.clear();
}

Chunk GpuSlot::chunk(std::optional<std::size_t> stage) const {
  return (stage ? outputs_[*stage] : input_).chunk();
}

void GpuSlot::deliver(const StageTree& stages, Times& times) {
  for (const Fetch& fetch : std::exchange(fetches_, {})) {
    const Stopwatch watch(times, part_of(fetch.stage), stages.config(fetch.stage).name.c_str());
    stages.as_stage(fetch.stage, [&] { fetch.then(fetch.copy); });
  }
  unpinned_.clear();
  device_scratch_.clear();
  pinned_scratch_.clear();
}

// After a failure, states outlive the lane. So a block holds on to its pool.
Block GpuSlot::keep(std::size_t size) {
  const auto held = std::make_shared<std::pair<std::shared_ptr<BlockPool>, Block>>(
      for_states_, for_states_->take(size));
  return {held, held->second.get()};
}

Buffer GpuSlot::take_resident(std::size_t size) {
  if (size == 0) return {};
  const Buffer memory(resident_.emplace_back(device_->allocate(size)).get(), size);
  stream_->zero(memory);
  return memory;
}

void GpuSlot::copy_back(Bytes on_device, std::function<void(Buffer)> then) {
  const Buffer copy = may_block_ ? unpinned_.emplace_back(on_device.size()).bytes()
                                 : pinned_scratch_.take(on_device.size());
  stream_->download(on_device, copy);
  fetches_.push_back({.stage = stage_, .copy = copy, .then = std::move(then)});
}

}  // namespace headrace
