# Gives Headrace::headrace, Headrace::conformance and headrace_add_plugin().
include(${CMAKE_CURRENT_LIST_DIR}/HeadraceTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Plugins.cmake)
