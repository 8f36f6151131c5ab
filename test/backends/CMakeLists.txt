if(NOT BENCH_WITH_CUDA)
  return()
endif()

# Logic that needs no GPU.
add_library(fake_nvml MODULE fake_nvml.cpp)
target_link_libraries(fake_nvml PRIVATE bench_warnings)
bench_add_test(backends SOURCES nvml.cpp)
target_include_directories(test_backends PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_compile_definitions(test_backends PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(test_backends fake_nvml)

add_library(test_kernels STATIC kernels.cu)
target_link_libraries(test_kernels PUBLIC CUDA::cudart_static PRIVATE bench_warnings)

bench_add_test(gpu GPU SOURCES contract.cpp features.cpp gate.cpp guest.cpp harness.cpp
  limits.cpp streams.cpp)
target_include_directories(test_gpu SYSTEM PRIVATE ${BENCH_CUPTI_INCLUDE_DIR})
target_link_libraries(test_gpu PRIVATE test_kernels ${BENCH_CUPTI_LIBRARY})
# These run by themselves, so that a GPU which lacks what one needs reports it as skipped.
foreach(tag IN ITEMS busy counters full-memory one-stream other-client persisting-l2 reset)
  add_test(NAME gpu.${tag} COMMAND test_gpu [${tag}])
  set_tests_properties(gpu.${tag} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
endforeach()

# Benchmarks that misbehave, and the test that runs them as a user would.
add_library(misbuilt OBJECT misbuilt.cu)
set_target_properties(misbuilt PROPERTIES CUDA_ARCHITECTURES 75-virtual)
target_compile_options(misbuilt PRIVATE -G)
target_link_libraries(misbuilt PRIVATE bench::bench)
add_executable(awkward awkward.cpp record_backend.cpp)
target_include_directories(awkward PRIVATE ${PROJECT_SOURCE_DIR}/backends ${PROJECT_SOURCE_DIR}/test)
target_include_directories(awkward SYSTEM PRIVATE ${BENCH_CUPTI_INCLUDE_DIR})
target_link_libraries(awkward PRIVATE
  bench_internal bench::main misbuilt test_kernels ${CMAKE_DL_LIBS})

# Bodies whose time is easy to get wrong without noticing.
add_library(test_launching STATIC launching.cu)
set_target_properties(test_launching PROPERTIES
  CUDA_SEPARABLE_COMPILATION ON CUDA_RESOLVE_DEVICE_SYMBOLS ON)
add_executable(deceptive deceptive.cpp)
target_link_libraries(deceptive PRIVATE bench_warnings bench::main test_kernels test_launching)

function(add_gpu_script name)
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu
    ENVIRONMENT "BENCH_BUILD_DIR=${PROJECT_BINARY_DIR}")
endfunction()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_gpu_script(awkward)
add_gpu_script(deceptive)
if(BENCH_BUILD_SUITE)
  add_gpu_script(examples)
endif()
