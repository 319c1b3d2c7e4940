# Language, warnings and where the build puts things.

if(NOT CMAKE_BUILD_TYPE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O3)  # The parent project's choice is not to be changed.
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)  # It misfires on std::string.
endif()

# Fewer segments to map: a small run spends most of its time loading libraries.
add_link_options(LINKER:-z,noseparate-code)

if(HEADRACE_SANITIZE)
  # oneTBB's flow graph casts each task after destroying it, which the vptr check reports.
  set(sanitizers -fsanitize=${HEADRACE_SANITIZE} -fno-sanitize=vptr -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-D_GLIBCXX_ASSERTIONS>")
  # The same checks as calls, which compile sooner than inline code.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  add_link_options(${sanitizers})
endif()

# Most of a file's compile time goes into the same few headers. Builds that are made once, for the
# sanitizers and for clang-tidy, join files into batches. The others precompile those headers.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "The files in a batch, or 0 for a whole target")
function(headrace_precompile target)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory> <mutex>
      <optional> <set> <span> <string> <variant> <vector> ${ARGN})
  endif()
endfunction()

# For code that never loops over the data. -O3 takes twice as long to compile it, and saves no time
# that shows.
set(HEADRACE_PLUMBING_FLAGS $<$<CONFIG:Release>:-O1>)
# UndefinedBehaviorSanitizer's checks of pointers add two thirds to that time, and AddressSanitizer
# finds most of what they do. The fuzzers keep them.
if(HEADRACE_SANITIZE MATCHES address AND NOT HEADRACE_SANITIZE MATCHES fuzzer)
  list(APPEND HEADRACE_PLUMBING_FLAGS -fno-sanitize=alignment,null,object-size,pointer-overflow)
endif()
