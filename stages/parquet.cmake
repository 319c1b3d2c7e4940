# The source `dataset` owns this part, and the module below uses it.
add_library(headrace_gpu_snappy STATIC parquet/gpu_snappy.cpp parquet/page_buffers.cpp)

# libparquet exports a simdjson of its own, so this module must not link the system's.
headrace_family(parquet
  FILES arrow_values.cpp batch_reader.cpp budgeted_pool.cpp document_piece.cpp encoding.cpp
        joining.cpp shaped_arrays.cpp json_stream.cpp matrix_piece.cpp pages.cpp parquet_file.cpp
        parquet_records.cpp row_range_piece.cpp services.cpp snappy_pages.cpp tables.cpp
        text_views.cpp
  LIBRARIES headrace_arrow headrace_gpu_snappy headrace_values PkgConfig::SNAPPY)
headrace_index(parquet service parquet_reading parquet_tables parquet_writing)
