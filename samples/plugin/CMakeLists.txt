# A project of its own, which needs only an installed Headrace:
#
#   cmake -B build && cmake --build build && ctest --test-dir build
#   headrace run digits.yaml corpus/
cmake_minimum_required(VERSION 3.25)
project(ByteShare LANGUAGES CXX)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Headrace 0.1 REQUIRED)
headrace_add_plugin(byte_share byte_share.cpp count_between.cu)

add_executable(conforms conforms.cpp)
target_link_libraries(conforms PRIVATE Headrace::conformance)
enable_testing()
add_test(NAME conforms COMMAND conforms $<TARGET_FILE:byte_share>)
