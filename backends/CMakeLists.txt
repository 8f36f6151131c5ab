if(BENCH_WITH_CUDA)
  bench_add_part(backends
    cuda_machine.cpp
    cold/cold.cpp cpu/cpu.cpp cupti/counters.cpp cupti/cupti.cpp graph/graph.cpp hot/hot.cpp
    common/calibration.cpp common/capture.cpp common/cuda.cpp common/cuda_device.cpp
    common/device_query.cpp common/gate.cpp common/memory.cpp common/nvml.cpp
    common/observe.cpp common/shared_library.cpp common/tools.cpp
    common/tracing/activity.cpp common/tracing/breakdown.cpp common/tracing/call_log.cpp
    common/tracing/cupti_library.cpp common/tracing/nvtx_ranges.cpp common/tracing/tracer.cpp)
  add_library(bench_kernels OBJECT common/kernels.cu)
  set_target_properties(bench_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(bench_kernels PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(bench_kernels PRIVATE bench_warnings)
  target_sources(${bench_library} PRIVATE $<TARGET_OBJECTS:bench_kernels>)
  target_include_directories(bench_backends SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} ${BENCH_CUPTI_INCLUDE_DIR})
  set_property(SOURCE common/tracing/cupti_library.cpp APPEND PROPERTY
    COMPILE_DEFINITIONS BENCH_CUPTI_LIBRARY_DIR="${BENCH_CUPTI_LIBRARY_DIR}")
else()
  bench_add_part(backends cpu/cpu.cpp machine_without_cuda.cpp)
endif()
target_include_directories(bench_backends PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
