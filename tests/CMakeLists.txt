find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS api/*.cpp cli/*.cpp kernels/*.cpp pipeline/*.cpp stages/*.cpp)
if(NOT HEADRACE_HAS_CUDA)
  list(FILTER test_files EXCLUDE REGEX "/cuda_test\\.cpp$")
endif()
add_executable(headrace_tests
  ${test_files}
  ../cli/progress_line.cpp
  ../pipeline/bench/difference.cpp
  ../pipeline/bench/row.cpp
  ../stages/records/duplicates/pictures/matcher.cpp
  fuzz/seeded_test.cpp
  fuzz/targets.cpp
  support/answering.cpp
  support/arrays.cpp
  support/clips.cpp
  support/each_device.cpp
  support/erratic_source.cpp
  support/fake_device.cpp
  support/folder.cpp
  support/looks.cpp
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
  nlohmann_json::nlohmann_json GTest::gmock PkgConfig::ICU PkgConfig::SNAPPY rapidcheck
  ${RE2_LIBRARY} ${CMAKE_DL_LIBS})

# Optimising a test takes longer than running it. Only the references see much data.
target_compile_options(headrace_tests PRIVATE -O0)
# Checking the tests' own code would take a third of that build.
target_compile_options(headrace_tests PRIVATE -fno-sanitize=all)
set_source_files_properties(support/looks.cpp support/pca_references.cpp support/references.cpp
  ../stages/records/duplicates/pictures/matcher.cpp stages/text/quality_reference.cpp PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
headrace_precompile(headrace_tests <gmock/gmock.h> <random>)

if(HEADRACE_HAS_CUDA)
  target_link_libraries(headrace_tests PRIVATE headrace_cuda_kernels)
endif()

add_library(test_picture_codecs MODULE support/picture_codecs.cpp)
target_link_libraries(test_picture_codecs PRIVATE OpenCV::imgcodecs)
add_library(test_future_module MODULE support/future_module.cpp)
headrace_add_plugin(test_plugin support/plugin.cpp)
headrace_add_plugin(test_rival_plugin support/rival_plugin.cpp)
add_library(test_fault_shim MODULE support/fault_shim.cpp)
target_compile_options(test_fault_shim PRIVATE -U_FORTIFY_SOURCE -Wno-shadow -fno-sanitize=all)
add_library(test_codec_shim MODULE support/codec_shim.cpp)
target_compile_options(test_codec_shim PRIVATE -fno-sanitize=all)
add_dependencies(headrace_tests headrace headrace_modules test_codec_shim test_fault_shim
  test_future_module test_picture_codecs test_plugin test_rival_plugin)

gtest_discover_tests(headrace_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(NOT HEADRACE_SANITIZE)
  add_subdirectory(outside)
endif()

# Only the preset `fuzz` can link it.
add_executable(headrace_fuzz EXCLUDE_FROM_ALL
  fuzz/libfuzzer_main.cpp fuzz/targets.cpp support/folder.cpp support/stored_jobs.cpp)
target_link_libraries(headrace_fuzz PRIVATE headrace_conformance)
target_link_options(headrace_fuzz PRIVATE -fsanitize=fuzzer)
add_dependencies(headrace_fuzz headrace headrace_modules)

# For the preset `threads`: the engine's tests, with only the modules that they load.
add_executable(headrace_engine_tests EXCLUDE_FROM_ALL
  pipeline/engine/batcher_test.cpp pipeline/engine/engine_test.cpp pipeline/engine/scheduler_test.cpp
  pipeline/gpu/gpu_lane_test.cpp support/answering.cpp
  support/erratic_source.cpp support/fake_device.cpp support/folder.cpp support/main.cpp
  support/running.cpp support/test_types.cpp)
target_link_libraries(headrace_engine_tests PRIVATE headrace_conformance fmt::fmt GTest::gmock rapidcheck)
target_compile_options(headrace_engine_tests PRIVATE -O0)
add_dependencies(headrace_engine_tests module_array module_bytes module_python module_records module_text)
