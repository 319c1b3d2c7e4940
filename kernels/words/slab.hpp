#pragma once

#include <cstddef>
#include <memory>

namespace headrace::kernels {

/// Zeroed memory for a hash table. All but small ones lie on huge pages, beside others of their
/// size that the thread has asked for: on small pages, a look-up waits longer for the page table
/// than for its slot.
std::shared_ptr<void> memory_for_table(std::size_t size);

}  // namespace headrace::kernels
