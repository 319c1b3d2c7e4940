// How fast all the cores can merely look at data. Each rate is in bytes a second.
#pragma once

#include "headrace/parts/input.hpp"

namespace headrace::benchmarking {

/// Takes them out of the page cache.
void evict(const Inputs& files);

/// The better of reading and of mapping them, each for a second or two.
double rate_of_reading(const Inputs& files, bool is_cold);

double rate_of_memory();

}  // namespace headrace::benchmarking
