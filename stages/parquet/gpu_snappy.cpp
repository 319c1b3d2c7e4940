#include "stages/parquet/gpu_snappy.hpp"

#include <chrono>

#include "kernels/snappy/snappy.hpp"

namespace headrace::tabular {
namespace {

/// A core decompresses a smaller page in the time that it takes to queue a trip.
constexpr std::size_t least_stored_bytes = 64 << 10;
/// More pinned memory would take longer to pin than it could save.
constexpr std::uint64_t most_pinned_bytes = 512 << 20;

/// A stream that saves little is mostly literals, which a core copies quickly.
bool suits_a_gpu(const PackedPage& page) {
  return page.stream.size() >= least_stored_bytes &&
         page.stream.size() < page.stream_output / 10 * 9 &&
         page.stream_output <= kernels::snappy::most_bytes;
}

/// Every byte of the length in front of the tags has its top bit set, except for the last one.
Bytes tags_of(Bytes stream) {
  return {std::ranges::find_if(stream, [](std::uint8_t byte) { return byte < 128; }) + 1,
          stream.end()};
}

}  // namespace

GpuSnappy::GpuSnappy(const SourceSetup& setup, std::atomic<std::uint64_t>& spare)
    : only_on_gpus_(setup.only_on_gpus),
      buffers_(spare, std::min(most_pinned_bytes, setup.spare_for_pieces / 4)) {}

std::shared_ptr<PageBuffer> GpuSnappy::room_for(std::size_t stored_bytes) {
  if (stored_bytes < least_stored_bytes || stored_bytes > kernels::snappy::most_bytes)
    return nullptr;
  if (const std::scoped_lock lock(mutex_); !only_on_gpus_ && !saved_.allows_the_gpu())
    return nullptr;
  return buffers_.lend(stored_bytes);
}

std::unique_ptr<GpuSnappy::Trip> GpuSnappy::send(const PackedPage& page,
                                                 std::shared_ptr<PageBuffer> room) {
  if (!suits_a_gpu(page)) return nullptr;
  // A further byte tells whether the GPU has refused the page.
  std::shared_ptr<PageBuffer> output = buffers_.lend(page.plain_size() + 1, room->device);
  return output ? std::make_unique<Trip>(*this, page, std::move(room), std::move(output)) : nullptr;
}

void GpuSnappy::note_cpu(const PackedPage& page, double seconds) {
  if (!suits_a_gpu(page)) return;
  const std::scoped_lock lock(mutex_);
  saved_.add_cpu_page(page.stream_output, seconds);
}

GpuSnappy::Trip::Trip(GpuSnappy& owner, const PackedPage& page, std::shared_ptr<PageBuffer> input,
                      std::shared_ptr<PageBuffer> output)
    : owner_(&owner),
      input_(std::move(input)),
      output_(std::move(output)),
      plain_size_(page.plain_size()),
      is_first_(!output_->queue) {
  {
    const std::scoped_lock lock(owner.mutex_);
    stake_ = owner.saved_.take_stake(page.stream_output);
  }
  attempt([&] { queue_the_work(page); });
}

GpuSnappy::Trip::~Trip() {
  if (input_) end(/*is_used=*/false);
}

void GpuSnappy::Trip::queue_the_work(const PackedPage& page) {
  output_->device->activate();
  if (is_first_) output_->queue = output_->device->make_stream();
  const Bytes tags = tags_of(page.stream);
  const Buffer tags_there(input_->on_device.get(), tags.size());
  const Buffer output_there(output_->on_device.get(), page.stream_output + 1);
  std::uint8_t* const behind_the_prefix = std::ranges::copy(page.prefix, output_->pinned.get()).out;

  DeviceStream& queue = *output_->queue;
  queue.upload(tags, tags_there);
  queue.decompress_snappy(tags_there, output_there, input_->scratch());
  queue.download(output_there, {behind_the_prefix, output_there.size()});
  queue.mark();
}

std::optional<Bytes> GpuSnappy::Trip::finish() {
  if (!end(/*is_used=*/true)) return std::nullopt;
  return Bytes(output_->pinned.get(), plain_size_);
}

bool GpuSnappy::Trip::end(bool is_used) {
  if (!has_failed_) attempt([this] { output_->queue->wait(); });
  if (has_failed_) output_->queue.reset();  // This waits for whatever part was queued.
  input_.reset();
  const bool is_done = !has_failed_ && output_->pinned.get()[plain_size_] == 0;
  const std::scoped_lock lock(owner_->mutex_);
  owner_->saved_.settle(stake_, is_first_ ? 0 : seconds_, is_done && is_used);
  return is_done;
}

// The readers would take an exception for damage in the file. If the GPU is broken, its lane fails
// the run.
void GpuSnappy::Trip::attempt(const std::function<void()>& step) {
  const auto begin = std::chrono::steady_clock::now();
  try {
    step();
  } catch (const std::exception&) {
    has_failed_ = true;
    owner_->buffers_.give_up(*output_->device);
  }
  seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

}  // namespace headrace::tabular
