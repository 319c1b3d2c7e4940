#pragma once

#include <arrow/buffer.h>
#include <parquet/column_reader.h>

#include "stages/parquet/gpu_snappy.hpp"

namespace headrace::tabular {

/// The stored bytes of a page that has been read into GpuSnappy::room_for().
struct PinnedPage final : arrow::Buffer {
  PinnedPage(std::shared_ptr<PageBuffer> own_room, std::int64_t size)
      : arrow::Buffer(own_room->pinned.get(), size), room(std::move(own_room)) {}

  std::shared_ptr<PageBuffer> room;
};

/// Decompresses the pages that `stored` gives as they lie in the file. A PinnedPage may go to
/// `gpus`. The others go to the system's Snappy, which is half as fast again as the build in
/// pyarrow. Each page lasts until the next one is asked for.
std::unique_ptr<parquet::PageReader> snappy_pages(std::unique_ptr<parquet::PageReader> stored,
                                                  arrow::MemoryPool* pool, GpuSnappy* gpus);

}  // namespace headrace::tabular
