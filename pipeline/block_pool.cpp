#include "pipeline/block_pool.hpp"

#include <algorithm>
#include <bit>

#include "pipeline/io/pages.hpp"

namespace headrace {

Block BlockPool::take(std::size_t size) {
  // With four sizes to each doubling, frames of nearly one size share their blocks.
  const std::size_t step = std::max<std::size_t>(4096, std::bit_floor(size) / 4);
  size = std::max(step, (size + step - 1) / step * step);
  Block block = reuse_or_make_room(size);
  if (!block) block = allocate_(size);
  std::uint8_t* const data = block.get();
  return {data, [this, size, block = std::move(block)](std::uint8_t* /*data*/) mutable {
            const std::scoped_lock lock(mutex_);
            idle_.emplace(size, std::move(block));
          }};
}

Block BlockPool::reuse_or_make_room(std::size_t size) {
  const std::scoped_lock lock(mutex_);
  if (auto found = idle_.extract(size)) return std::move(found.mapped());
  total_ += size;
  while (total_ > limit_ && !idle_.empty()) total_ -= idle_.extract(idle_.begin()).key();
  return nullptr;
}

Block allocate_on_host(std::size_t size) {
  const auto pages = std::make_shared<Pages>(size);
  return {pages, pages->bytes().data()};
}

}  // namespace headrace
