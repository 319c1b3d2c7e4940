#pragma once

#include <parquet/column_reader.h>

#include "stages/parquet/gpu_snappy.hpp"
#include "stages/parquet/parquet_file.hpp"

namespace headrace::tabular {

/// A reader of one column chunk, from a row of its row group on.
struct PageRequest {
  const ParquetFile* file;
  int group;
  int column;
  std::int64_t first_row;
  arrow::MemoryPool* pool;
  /// Is told how many rows lie in the pages that were passed over, once the first has been read.
  std::int64_t* unread_rows;
  /// It is null if only the CPU may decompress the pages.
  GpuSnappy* gpus;
};

/// If the column is flat, the pages that end before the first row are passed over unread. At least
/// one earlier row is always left in, so that reading it shows how many were left out.
std::unique_ptr<parquet::PageReader> open_pages(const PageRequest& request);

}  // namespace headrace::tabular
