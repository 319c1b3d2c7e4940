#include "stages/parquet/page_buffers.hpp"

#include "kernels/snappy/snappy.hpp"

namespace headrace::tabular {
namespace {

std::size_t device_bytes_for(std::size_t capacity) {
  return capacity + kernels::snappy::scratch_for(capacity);
}

}  // namespace

Buffer PageBuffer::scratch() const {
  return Buffer(on_device.get(), device_bytes_for(capacity)).subspan(capacity);
}

// The engine leaves an eighth of a GPU's memory to decoders.
void PageBuffers::add_device(Device& device) {
  const std::uint64_t memory = device.free_memory() / 8;
  const std::scoped_lock lock(mutex_);
  gpus_.push_back({&device, memory});
}

void PageBuffers::give_up(const Device& device) {
  const std::scoped_lock lock(mutex_);
  gpu_of(&device)->is_given_up = true;
}

PageBuffers::Gpu* PageBuffers::gpu_of(const Device* device) {
  if (device != nullptr) return &*std::ranges::find(gpus_, device, &Gpu::device);
  return gpus_.empty() ? nullptr : &gpus_[turns_++ % gpus_.size()];
}

std::shared_ptr<PageBuffer> PageBuffers::lend(std::size_t bytes, const Device* device) {
  std::unique_lock lock(mutex_);
  Gpu* const gpu = gpu_of(device);
  if (gpu == nullptr || gpu->is_given_up) return nullptr;
  if (const auto fitting = gpu->free.lower_bound(bytes); fitting != gpu->free.end())
    return on_loan(*gpu, gpu->free.extract(fitting));

  // A column's pages differ a little in size.
  const std::size_t capacity = device_aligned(bytes + (bytes / 8));
  if (device_bytes_for(capacity) > gpu->free_memory || pinned_ + capacity > most_pinned_ ||
      !reservation_.grow_to(pinned_ + capacity))
    return nullptr;
  pinned_ += capacity;
  gpu->free_memory -= device_bytes_for(capacity);
  lock.unlock();
  try {
    Free made;
    return on_loan(
        *gpu,
        made.extract(made.emplace(
            capacity, PageBuffer{gpu->device, capacity, gpu->device->allocate_pinned(capacity),
                                 gpu->device->allocate(device_bytes_for(capacity))})));
  } catch (const std::runtime_error&) {
    give_up(*gpu->device);
    return nullptr;
  }
}

// The loan keeps the map's node, so that giving the buffer back needs no allocation.
std::shared_ptr<PageBuffer> PageBuffers::on_loan(Gpu& gpu, Free::node_type buffer) {
  struct Loan {
    Loan(std::mutex& own_mutex, Free& own_free, Free::node_type own_node)
        : mutex(&own_mutex), free(&own_free), node(std::move(own_node)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::scoped_lock lock(*mutex);
      free->insert(std::move(node));
    }

    std::mutex* mutex;
    Free* free;
    Free::node_type node;
  };
  const auto loan = std::make_shared<Loan>(mutex_, gpu.free, std::move(buffer));
  return {loan, &loan->node.mapped()};
}

}  // namespace headrace::tabular
