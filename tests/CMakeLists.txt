find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

foreach(python $ENV{CONDA_PREFIX}/bin/python3 /usr/bin/python3 python3)
  set(OOMBENCH_PYTHON ${python})
  execute_process(COMMAND ${python} -c "import jsonschema" RESULT_VARIABLE lacks_it ERROR_QUIET)
  if(NOT lacks_it)
    break()
  endif()
endforeach()

oombench_folder(support USES oombench_gate oombench_models oombench_traces oombench_logs
                             GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(oombench_support PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                    BINARY_DIR="${PROJECT_BINARY_DIR}"
                                                    PYTHON="${OOMBENCH_PYTHON}")
add_dependencies(oombench_support programs)

# oombench_tests(NAME LABEL pattern...)
function(oombench_tests name label)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE oombench_support)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${label})
endfunction()

oombench_tests(unit unit workloads/*.cpp harness/*.cpp)
# Whole sweeps: seconds each when optimized, and minutes under the sanitizers.
oombench_tests(long long long/*.cpp)

oombench_tests(kernels unit harness/kernels/*.cpp)
target_link_libraries(kernels_tests PRIVATE oombench_kernels)

file(GLOB script_tests CONFIGURE_DEPENDS scripts/test_*.py)
foreach(file IN LISTS script_tests)
  get_filename_component(module ${file} NAME_WE)
  add_test(NAME scripts.${module} COMMAND ${OOMBENCH_PYTHON} -B -m unittest ${module}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/scripts)
  set_tests_properties(scripts.${module} PROPERTIES LABELS long
                       ENVIRONMENT OOMBENCH_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()

add_test(NAME results.are_current COMMAND ${OOMBENCH_PYTHON} -B ${PROJECT_SOURCE_DIR}/scripts/update_results.py
                                          --check --program $<TARGET_FILE:oombench> rtx-2080-ti)
set_tests_properties(results.are_current PROPERTIES LABELS long)

if(OOMBENCH_HAS_CUDA)
  add_subdirectory(cuda_double)
  oombench_tests(cuda cuda harness/cuda/*.cpp)
  oombench_tests(cuda_long cuda-long long/cuda/*.cpp)
  add_dependencies(cuda_tests cuda_double)
  add_dependencies(cuda_long_tests cuda_double)
endif()

if(OOMBENCH_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz)
endif()

if(OOMBENCH_REFERENCE_DIR)
  oombench_tests(reference reference reference/*.cpp)
  target_compile_definitions(reference_tests PRIVATE REFERENCE_DIR="${OOMBENCH_REFERENCE_DIR}")
endif()

set(OOMBENCH_LIBTORCH "" CACHE PATH
    "Prefix of a CUDA build of libtorch; adds the target 'peer', which runs its allocator")
if(OOMBENCH_LIBTORCH)
  add_subdirectory(peer)
endif()
