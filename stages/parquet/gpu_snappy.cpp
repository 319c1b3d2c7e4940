#include "stages/parquet/gpu_snappy.hpp"

#include <bit>
#include <chrono>

#include "headrace/io/cached_copy.hpp"
#include "kernels/snappy/snappy.hpp"

namespace headrace::tabular {
namespace {

/// A core decompresses a smaller page in the time that it takes to queue a trip.
constexpr std::size_t least_page_bytes = 128 << 10;
/// Memory is pinned in huge pages.
constexpr std::size_t least_capacity = 2 << 20;
/// More pinned memory would take longer to pin than it could save.
constexpr std::uint64_t most_pinned_bytes = 512 << 20;

/// A stream that saves little is mostly literals, which a core copies quickly.
bool suits_a_gpu(const PackedPage& page) {
  return page.stream_output >= least_page_bytes &&
         page.stream_output < kernels::snappy::most_bytes &&
         page.stream.size() < page.stream_output / 10 * 9;
}

// The buffers on both sides hold the plain page, the byte that tells of a refusal, and the stream.
// On the device the kernels' scratch memory follows.

std::size_t stream_offset_for(const PackedPage& page) {
  return device_aligned(page.plain_size() + 1);
}

std::size_t device_bytes_for(std::size_t capacity) {
  return capacity + kernels::snappy::scratch_for(capacity);
}

/// Every byte of the length in front of the tags has its top bit set, except for the last one.
Bytes tags_of(Bytes stream) {
  return {std::ranges::find_if(stream, [](std::uint8_t byte) { return byte < 128; }) + 1,
          stream.end()};
}

}  // namespace

GpuSnappy::GpuSnappy(const SourceSetup& setup, std::atomic<std::uint64_t>& spare)
    : only_on_gpus_(setup.only_on_gpus),
      most_pinned_(std::min(most_pinned_bytes, setup.spare_for_pieces / 4)),
      reservation_(spare) {}

// The engine leaves an eighth of a GPU's memory to decoders.
void GpuSnappy::add_device(Device& device) {
  const Gpu gpu{&device, device.free_memory() / 8};
  const std::scoped_lock lock(mutex_);
  gpus_.push_back(gpu);
}

void GpuSnappy::note_cpu(const PackedPage& page, double seconds) {
  if (!suits_a_gpu(page)) return;
  const std::scoped_lock lock(mutex_);
  saved_.add_cpu_page(page.stream_output, seconds);
}

std::unique_ptr<GpuSnappy::Trip> GpuSnappy::send(const PackedPage& page) {
  if (!suits_a_gpu(page)) return nullptr;
  std::unique_lock lock(mutex_);
  if (gpus_.empty() || !(only_on_gpus_ || saved_.allows_the_gpu())) return nullptr;
  Buffers* const buffers = lend(stream_offset_for(page) + page.stream.size());
  if (buffers == nullptr) return nullptr;
  const double stake = saved_.take_stake(page.stream_output);
  lock.unlock();
  auto trip = std::make_unique<Trip>(*this, *buffers, page, stake);
  return trip->has_failed() ? nullptr : std::move(trip);
}

GpuSnappy::Buffers* GpuSnappy::lend(std::size_t bytes) {
  for (std::size_t index = free_.size(); index-- > 0;) {
    Buffers* const buffers = free_[index];
    if (buffers->capacity < bytes) continue;
    free_.erase(free_.begin() + static_cast<std::ptrdiff_t>(index));
    return buffers;
  }
  const std::size_t capacity = std::max(least_capacity, std::bit_ceil(bytes));
  Gpu& gpu = gpus_[buffers_.size() % gpus_.size()];
  if (device_bytes_for(capacity) > gpu.free_memory || pinned_ + capacity > most_pinned_ ||
      !reservation_.grow_to(pinned_ + capacity))
    return nullptr;
  pinned_ += capacity;
  gpu.free_memory -= device_bytes_for(capacity);
  free_.reserve(buffers_.size() + 1);  // A trip's destructor must not allocate.
  return &buffers_.emplace_back(Buffers{gpu.device, capacity});
}

GpuSnappy::Trip::Trip(GpuSnappy& owner, Buffers& buffers, const PackedPage& page, double stake)
    : owner_(&owner), buffers_(&buffers), stake_(stake), is_first_(!buffers.queue) {
  attempt([&] { queue_the_work(page); });
}

GpuSnappy::Trip::~Trip() {
  if (!is_finished_) finish();
  const std::scoped_lock lock(owner_->mutex_);
  owner_->free_.push_back(buffers_);
}

void GpuSnappy::Trip::queue_the_work(const PackedPage& page) {
  Buffers& own = *buffers_;
  own.device->activate();
  if (is_first_) {
    own.pinned = own.device->allocate_pinned(own.capacity);
    own.on_device = own.device->allocate(device_bytes_for(own.capacity));
    own.queue = own.device->make_stream();
  }
  const Buffer pinned(own.pinned.get(), own.capacity);
  const Buffer stream = pinned.subspan(stream_offset_for(page), page.stream.size());
  std::ranges::copy(page.prefix, pinned.begin());
  copy_through_cache(page.stream, stream);
  packed_ = {pinned.first(page.prefix.size()), stream, page.stream_output};

  const Buffer on_device(own.on_device.get(), device_bytes_for(own.capacity));
  const Buffer output = on_device.first(page.stream_output + 1);
  const Buffer tags = on_device.subspan(stream_offset_for(page), tags_of(stream).size());
  own.queue->upload(tags_of(stream), tags);
  own.queue->decompress_snappy(tags, output, on_device.subspan(own.capacity));
  own.queue->download(output, pinned.subspan(page.prefix.size(), output.size()));
  own.queue->mark();
}

bool GpuSnappy::Trip::finish() {
  is_finished_ = true;
  if (!has_failed_) attempt([this] { buffers_->queue->wait(); });
  const bool is_done = !has_failed_ && buffers_->pinned.get()[packed_.plain_size()] == 0;
  const std::scoped_lock lock(owner_->mutex_);
  owner_->saved_.settle(stake_, is_first_ ? 0 : seconds_, is_done);
  return is_done;
}

Bytes GpuSnappy::Trip::plain() const { return {buffers_->pinned.get(), packed_.plain_size()}; }

// The readers would take an exception for damage in the file. If the GPU is broken, and not only
// full, its lane fails the run.
void GpuSnappy::Trip::attempt(const std::function<void()>& step) {
  const auto begin = std::chrono::steady_clock::now();
  try {
    step();
  } catch (const std::exception&) {
    has_failed_ = true;
    const std::scoped_lock lock(owner_->mutex_);
    owner_->gpus_.clear();
  }
  seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
}

}  // namespace headrace::tabular
