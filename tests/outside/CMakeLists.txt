# Headrace as it is met from outside the repository: installed, packaged, in Python and on Ray.
# `scripts/setup test` makes the virtual environment.

set(python ${PROJECT_SOURCE_DIR}/build/test-tools/bin/python)
add_test(NAME Outside.SlowInstall
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR} ${python})
# They take longest, so they go first.
set_tests_properties(Outside.SlowInstall PROPERTIES FIXTURES_SETUP installed COST 1000)

foreach(name Classify Datasets Docs Duplicates Expressions Footage Loader Models Models_On_Gpus
        Packages Parquet Plugin Python Python_Command Python_Failures Python_Stages Ray Rules
        Shuffle Tokens)
  string(TOLOWER ${name} file)
  add_test(NAME Outside.Slow${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pytest.sh ${PROJECT_BINARY_DIR} ${python} test_${file}.py)
  set_tests_properties(Outside.Slow${name} PROPERTIES
    FIXTURES_REQUIRED installed COST 999 TIMEOUT 3000 SKIP_RETURN_CODE 77)
endforeach()
# Both install the wheel into one environment.
set_tests_properties(Outside.SlowModels Outside.SlowModels_On_Gpus PROPERTIES RESOURCE_LOCK model_tools)

if(HEADRACE_HAS_CUDA)
  add_test(NAME Outside.SlowConfigureForGpus
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/configure_for_gpus.sh ${CMAKE_COMMAND} ${CMAKE_CUDA_COMPILER})
endif()
