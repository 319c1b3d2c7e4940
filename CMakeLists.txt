cmake_minimum_required(VERSION 3.25)
project(Headrace VERSION 0.1.0 LANGUAGES CXX)

set(HEADRACE_CUDA AUTO CACHE STRING "Build the CUDA modules: ON, OFF, or AUTO if there is a Toolkit")
option(HEADRACE_TESTS "Build the tests" OFF)
option(HEADRACE_BENCHMARKS "Build the benchmarks" OFF)
option(HEADRACE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)
include(cmake/Media.cmake)
include(cmake/Modules.cmake)

find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(TBB 2021 REQUIRED COMPONENTS tbb)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

add_subdirectory(pipeline)
add_subdirectory(kernels)
add_subdirectory(stages)
add_subdirectory(cli)
headrace_write_module_index()

# The program finds these from its library, as it would in an installed tree.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/headrace)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/configs ${PROJECT_BINARY_DIR}/share/headrace/configs SYMBOLIC)

if(HEADRACE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HEADRACE_BENCHMARKS)
  add_subdirectory(bench)
endif()
