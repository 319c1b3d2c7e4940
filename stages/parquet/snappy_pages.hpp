#pragma once

#include <parquet/column_reader.h>

#include "stages/parquet/gpu_snappy.hpp"

namespace headrace::tabular {

/// Decompresses the pages that `stored` gives as they lie in the file. It uses `gpus`, which may be
/// null, or else the system's Snappy, which is half as fast again as the build in pyarrow. Each
/// page lasts until the next one is asked for.
std::unique_ptr<parquet::PageReader> snappy_pages(std::unique_ptr<parquet::PageReader> stored,
                                                  arrow::MemoryPool* pool, GpuSnappy* gpus);

}  // namespace headrace::tabular
