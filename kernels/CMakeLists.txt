add_library(headrace_kernels STATIC
  random.cpp
  simd.cpp
  array/add.cpp
  array/tally.cpp
  bytes/histogram.cpp
  quality/quality.cpp
  shingles/minhash.cpp
  shingles/minhash_simd.cpp
  shingles/needles.cpp
  shingles/shingles.cpp
  text/word_count.cpp
  text/word_count_simd.cpp
  tokens/merges.cpp
  tokens/pieces.cpp
  tokens/pieces_simd.cpp
  video/colour.cpp
  video/measure.cpp
  video/measure_simd.cpp
  video/picture_hash.cpp
  video/resize_rows.cpp
  video/shrink_rgb.cpp
  video/thumbnail.cpp
  video/tone_map.cpp
  video/difference.cpp
  words/hash.cpp
  words/key_table.cpp
  words/partitions.cpp
  words/phrases.cpp
  words/slab.cpp)
# Plugins that use headrace/frames.hpp link this library and Headrace::cuda_kernels.
add_library(Headrace::kernels ALIAS headrace_kernels)
set_target_properties(headrace_kernels PROPERTIES EXPORT_NAME kernels)
target_include_directories(headrace_kernels SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
set_property(SOURCE shingles/minhash_simd.cpp text/word_count_simd.cpp tokens/pieces_simd.cpp
  video/measure_simd.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Only Highway's headers are used, and only the instructions that simd.cpp tests for.
target_compile_definitions(headrace_kernels PRIVATE
  HWY_COMPILE_ALL_ATTAINABLE HWY_DISABLE_F16C HWY_DISABLE_PCLMUL_AES)

set_source_files_properties(video/shrink_rgb.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off SKIP_UNITY_BUILD_INCLUSION ON)

# These kernels are a separate library, so that only the modules that use them load OpenCV.
add_library(headrace_opencv_kernels STATIC video/resize.cpp)
target_link_libraries(headrace_opencv_kernels PUBLIC headrace_kernels OpenCV::imgproc)

# These kernels are a separate library, so that only the modules that use them load BLAS and LAPACK.
add_library(headrace_algebra_kernels STATIC
  matrix/algebra.cpp
  matrix/blas_buffers.cpp
  matrix/centre.cpp
  pca/components.cpp
  pca/fold.cpp
  pca/projection.cpp)
target_link_libraries(headrace_algebra_kernels PUBLIC headrace_kernels PRIVATE PkgConfig::OPENBLAS)

if(HEADRACE_HAS_CUDA)
  # The module that looks for GPUs needs only these.
  add_library(headrace_device_kernels OBJECT gather.cu probe.cu snappy/snappy.cu)
  target_link_libraries(headrace_device_kernels PUBLIC CUDA::cudart_static)

  add_library(headrace_cuda_kernels STATIC
    $<TARGET_OBJECTS:headrace_device_kernels>
    array/add.cu
    array/tally.cu
    bytes/histogram.cu
    bytes/plane_histogram.cu
    quality/quality.cu
    shingles/shingles.cu
    text/word_count.cu
    video/drawing.cu
    video/measure.cu
    video/thumbnail.cu
    words/device_ranking.cu
    words/device_table.cu)
  add_library(Headrace::cuda_kernels ALIAS headrace_cuda_kernels)
  set_target_properties(headrace_cuda_kernels PROPERTIES EXPORT_NAME cuda_kernels)
  set_property(SOURCE video/drawing.cu PROPERTY COMPILE_OPTIONS --fmad=false)
  target_link_libraries(headrace_cuda_kernels PUBLIC CUDA::cudart_static)

  add_library(headrace_cuda_algebra_kernels STATIC
    matrix/algebra.cu
    matrix/centre.cu
    matrix/jacobi.cu
    pca/fold.cu
    pca/projection.cu)
  target_link_libraries(headrace_cuda_algebra_kernels
    PUBLIC headrace_cuda_kernels PRIVATE CUDA::cublas CUDA::cusolver)

  # From 3.31 on CMake would join CUDA files too, and these have file-local names in common.
  set_target_properties(headrace_cuda_kernels headrace_cuda_algebra_kernels headrace_device_kernels
    PROPERTIES UNITY_BUILD OFF)
endif()
