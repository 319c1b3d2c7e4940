# headrace_add_plugin(NAME FILE...)
#
# Builds libNAME.so, for `plugins:` and `--plugin`. If the project has enabled the language CUDA, the
# files see HEADRACE_WITH_CUDA. If it has not, those that end in .cu are left out.
function(headrace_add_plugin name)
  set(files ${ARGN})
  set(cuda_files ${ARGN})
  list(FILTER files EXCLUDE REGEX "\\.cu$")
  list(FILTER cuda_files INCLUDE REGEX "\\.cu$")

  add_library(${name} MODULE ${files})
  target_link_libraries(${name} PRIVATE Headrace::headrace Headrace::kernels)
  # Only the entry point is exported, and a missing function shows now, not when it is loaded.
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)

  if(cuda_files AND CMAKE_CUDA_COMPILER_LOADED)
    target_sources(${name} PRIVATE ${cuda_files})
    target_compile_definitions(${name} PRIVATE HEADRACE_WITH_CUDA)
    target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
    # The static runtime lets the plugin load on a machine with no driver.
    set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_STANDARD 20)
    # Debian 12's CMake does not know this flag of nvcc.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 PARENT_SCOPE)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 PARENT_SCOPE)
    if(TARGET Headrace::cuda_kernels)
      find_package(CUDAToolkit REQUIRED)
      target_link_libraries(${name} PRIVATE Headrace::cuda_kernels)
    endif()
  endif()
endfunction()
