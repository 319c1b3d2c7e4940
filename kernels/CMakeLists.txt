add_library(headrace_kernels STATIC
  simd.cpp
  array/add.cpp
  bytes/histogram.cpp
  text/word_count.cpp
  text/word_count_simd.cpp
  video/colour.cpp
  video/thumbnail.cpp)
target_include_directories(headrace_kernels SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
set_property(SOURCE text/word_count_simd.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
# Only Highway's headers are used, and only the instructions that simd.cpp tests for.
target_compile_definitions(headrace_kernels PRIVATE
  HWY_COMPILE_ALL_ATTAINABLE HWY_DISABLE_F16C HWY_DISABLE_PCLMUL_AES)

# Apart, so that only the modules that use it load OpenCV.
add_library(headrace_opencv_kernels STATIC video/resize.cpp)
target_link_libraries(headrace_opencv_kernels PUBLIC headrace_kernels OpenCV::imgproc)

if(HEADRACE_HAS_CUDA)
  add_library(headrace_cuda_kernels STATIC
    array/add.cu
    bytes/histogram.cu
    bytes/plane_histogram.cu
    text/word_count.cu
    video/drawing.cu
    video/thumbnail.cu)
  set_property(SOURCE video/drawing.cu PROPERTY COMPILE_OPTIONS --fmad=false)
  target_link_libraries(headrace_cuda_kernels PUBLIC CUDA::cudart_static)
endif()
