find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_executable(headrace_tests
  ../cli/progress_line.cpp
  ../pipeline/bench/difference.cpp
  api/pipeline_test.cpp
  api/plugins_test.cpp
  cli/bench_test.cpp
  cli/commands_test.cpp
  cli/faults_test.cpp
  fuzz/seeded_test.cpp
  fuzz/targets.cpp
  kernels/colour_test.cpp
  kernels/histogram_test.cpp
  kernels/pca_test.cpp
  kernels/resize_test.cpp
  kernels/word_count_test.cpp
  pipeline/block_pool_test.cpp
  pipeline/config_test.cpp
  pipeline/difference_test.cpp
  pipeline/engine_test.cpp
  pipeline/escape_test.cpp
  pipeline/files_test.cpp
  pipeline/gpu_lane_test.cpp
  pipeline/inputs_test.cpp
  pipeline/machine_test.cpp
  pipeline/modules_test.cpp
  pipeline/output_folder_test.cpp
  pipeline/page_test.cpp
  pipeline/placement_test.cpp
  pipeline/policy_test.cpp
  pipeline/resume_test.cpp
  pipeline/scheduler_test.cpp
  pipeline/shards_test.cpp
  pipeline/spool_test.cpp
  pipeline/stored_formats_test.cpp
  pipeline/table_test.cpp
  pipeline/timing_test.cpp
  stages/add_test.cpp
  stages/compression_test.cpp
  stages/conformance.cpp
  stages/documents_test.cpp
  stages/frames_test.cpp
  stages/histogram_test.cpp
  stages/images_test.cpp
  stages/ipca_test.cpp
  stages/jsonl_test.cpp
  stages/matmul_test.cpp
  stages/npy_test.cpp
  stages/project_test.cpp
  stages/random_test.cpp
  stages/scene_cuts_test.cpp
  stages/text_test.cpp
  stages/video_damage_test.cpp
  stages/video_pixels_test.cpp
  stages/video_test.cpp
  stages/word_count_test.cpp
  stages/word_frequency_test.cpp
  stages/write_test.cpp
  support/arrays.cpp
  support/clips.cpp
  support/each_device.cpp
  support/erratic_source.cpp
  support/fake_device.cpp
  support/folder.cpp
  support/main.cpp
  support/outputs.cpp
  support/pca_references.cpp
  support/pictures.cpp
  support/references.cpp
  support/running.cpp
  support/shell.cpp
  support/stored_jobs.cpp
  support/test_types.cpp)
target_link_libraries(headrace_tests PRIVATE
  headrace_conformance headrace_algebra_kernels headrace_opencv_kernels fmt::fmt
  nlohmann_json::nlohmann_json GTest::gmock PkgConfig::ICU rapidcheck ${CMAKE_DL_LIBS})

# Optimising a test takes longer than running it. Only the references see much data.
target_compile_options(headrace_tests PRIVATE -O0)
# Checking the tests' own code would take a third of that build.
target_compile_options(headrace_tests PRIVATE -fno-sanitize=all)
set_source_files_properties(support/pca_references.cpp support/references.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
headrace_precompile(headrace_tests <gmock/gmock.h> <random>)

if(HEADRACE_HAS_CUDA)
  target_sources(headrace_tests PRIVATE kernels/cuda_test.cpp)
  target_link_libraries(headrace_tests PRIVATE headrace_cuda_kernels)
endif()

add_library(test_picture_codecs MODULE support/picture_codecs.cpp)
target_link_libraries(test_picture_codecs PRIVATE OpenCV::imgcodecs)
add_library(test_future_module MODULE support/future_module.cpp)
headrace_add_plugin(test_plugin support/plugin.cpp)
headrace_add_plugin(test_rival_plugin support/rival_plugin.cpp)
add_library(test_fault_shim MODULE support/fault_shim.cpp)
target_compile_options(test_fault_shim PRIVATE -U_FORTIFY_SOURCE -Wno-shadow -fno-sanitize=all)
add_dependencies(headrace_tests
  headrace test_fault_shim test_future_module test_picture_codecs test_plugin test_rival_plugin)

gtest_discover_tests(headrace_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(NOT HEADRACE_SANITIZE)
  add_subdirectory(outside)
endif()

# Only the preset `fuzz` can link it.
add_executable(headrace_fuzz EXCLUDE_FROM_ALL
  fuzz/libfuzzer_main.cpp fuzz/targets.cpp support/folder.cpp support/stored_jobs.cpp)
target_link_libraries(headrace_fuzz PRIVATE headrace_conformance)
target_link_options(headrace_fuzz PRIVATE -fsanitize=fuzzer)
add_dependencies(headrace_fuzz headrace)

# For the preset `threads`: the engine's tests, with only the modules that they load.
add_executable(headrace_engine_tests EXCLUDE_FROM_ALL
  pipeline/engine_test.cpp pipeline/gpu_lane_test.cpp pipeline/scheduler_test.cpp
  support/erratic_source.cpp support/fake_device.cpp support/folder.cpp support/main.cpp
  support/running.cpp support/test_types.cpp)
target_link_libraries(headrace_engine_tests PRIVATE headrace_conformance fmt::fmt GTest::gmock rapidcheck)
target_compile_options(headrace_engine_tests PRIVATE -O0)
add_dependencies(headrace_engine_tests module_bytes module_text)
