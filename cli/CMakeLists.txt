add_executable(headrace main.cpp commands.cpp environment.cpp progress_line.cpp signals.cpp)
target_link_libraries(headrace PRIVATE headrace_engine CLI11::CLI11 fmt::fmt)
target_compile_options(headrace PRIVATE ${HEADRACE_PLUMBING_FLAGS})
