cmake_minimum_required(VERSION 3.22)
project(oombench VERSION 0.3.0 LANGUAGES CXX)

option(OOMBENCH_BUILD_TESTS "Build the tests" OFF)
option(OOMBENCH_BUILD_BENCHMARKS "Build the benchmarks of oombench itself" OFF)
option(OOMBENCH_CUDA "Build the CUDA worker, if the toolkit is found" ON)
option(OOMBENCH_REQUIRE_WORKER "Fail, in place of leaving the worker out" OFF)
option(OOMBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(OOMBENCH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(OOMBENCH_BUNDLE "Install the libraries that oombench needs beyond glibc" OFF)
set(OOMBENCH_OTHER_WORKER "" CACHE FILEPATH "An oombench-worker-cudaN of another build, to install too")
set(OOMBENCH_REFERENCE_DIR "$ENV{OOMBENCH_REFERENCE_DIR}" CACHE PATH
    "Folder of other people's model files, logs and snapshots, for the tests that read them")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The CUDA test double is a shared library.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(scripts/cmake/libraries.cmake)
include(scripts/cmake/targets.cmake)
include(scripts/cmake/cuda.cmake)

add_subdirectory(workloads)
add_subdirectory(harness)
include(scripts/cmake/install.cmake)

if(OOMBENCH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
