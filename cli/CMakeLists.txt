add_executable(headrace
  main.cpp
  commands.cpp
  environment.cpp
  progress_line.cpp
  signals.cpp
  bench/agreement.cpp
  bench/baseline.cpp
  bench/bench.cpp
  bench/difference.cpp
  bench/findings.cpp
  bench/limits.cpp
  bench/own_stages.cpp
  bench/raw_read.cpp
  bench/trial.cpp
  bench/workload.cpp)
target_link_libraries(headrace PRIVATE
  headrace_engine headrace_kernels CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_options(headrace PRIVATE ${HEADRACE_PLUMBING_FLAGS})
set_source_files_properties(bench/raw_read.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_UNITY_BUILD_INCLUSION ON)
