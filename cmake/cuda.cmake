# Finds the CUDA toolkit and chooses the GPU architectures. With BENCH_WITH_CUDA on, sets
# BENCH_CUPTI_INCLUDE_DIR and BENCH_CUPTI_LIBRARY_DIR.

if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
  set(have_toolkit ON)
else()
  # CMake itself looks on PATH only, where NVIDIA's installers do not put nvcc.
  find_program(BENCH_NVCC nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
    PATHS ENV CUDA_PATH /usr/local/cuda /opt/cuda
    PATH_SUFFIXES bin)
  mark_as_advanced(BENCH_NVCC)
  set(have_toolkit OFF)
  if(BENCH_NVCC)
    set(have_toolkit ON)
    set(CMAKE_CUDA_COMPILER "${BENCH_NVCC}")
  endif()
endif()
option(BENCH_WITH_CUDA "Build the GPU backends" ${have_toolkit})

if(NOT BENCH_WITH_CUDA)
  message(STATUS "libbench: building without CUDA, so only .cpu() benchmarks will run")
  return()
endif()

# SASS for every architecture from 75 up that this toolkit knows, and PTX for the highest. The
# highest has no suffix, which gives one --generate-code for both and so one compilation.
function(bench_every_architecture out)
  execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code
                  OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" architectures "${listing}")
  list(FILTER architectures EXCLUDE REGEX "^([1-6].|7[0-4])$")
  list(REMOVE_DUPLICATES architectures)
  list(SORT architectures COMPARE NATURAL)
  list(POP_BACK architectures highest)
  list(TRANSFORM architectures APPEND -real)
  set(${out} ${architectures} ${highest} PARENT_SCOPE)
endfunction()

# Asked first, because enabling the language puts the compiler's default in the cache.
set(architectures_chosen OFF)
if(DEFINED CMAKE_CUDA_ARCHITECTURES OR NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(architectures_chosen ON)
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

if(NOT architectures_chosen AND PROJECT_IS_TOP_LEVEL)
  bench_every_architecture(every)
  set_property(CACHE CMAKE_CUDA_ARCHITECTURES PROPERTY VALUE "${every}")
elseif(NOT architectures_chosen)
  # The cache is the parent project's. Remember that nobody chose what is in it.
  set(BENCH_UNCHOSEN_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")
endif()
if("${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${BENCH_UNCHOSEN_ARCHITECTURES}")
  bench_every_architecture(CMAKE_CUDA_ARCHITECTURES)
endif()

set(cupti_extras "${CUDAToolkit_BIN_DIR}/../extras/CUPTI")
find_path(BENCH_CUPTI_INCLUDE_DIR cupti.h
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${cupti_extras}/include")
find_library(BENCH_CUPTI_LIBRARY cupti HINTS "${CUDAToolkit_LIBRARY_DIR}" "${cupti_extras}/lib64")
mark_as_advanced(BENCH_CUPTI_INCLUDE_DIR BENCH_CUPTI_LIBRARY)
if(NOT BENCH_CUPTI_INCLUDE_DIR OR NOT BENCH_CUPTI_LIBRARY)
  message(FATAL_ERROR
    "The CUDA toolkit of ${CMAKE_CUDA_COMPILER} has no CUPTI. Install its cuda-cupti-dev "
    "package, or set BENCH_CUPTI_INCLUDE_DIR and BENCH_CUPTI_LIBRARY, or set BENCH_WITH_CUDA=OFF.")
endif()
cmake_path(GET BENCH_CUPTI_LIBRARY PARENT_PATH BENCH_CUPTI_LIBRARY_DIR)
