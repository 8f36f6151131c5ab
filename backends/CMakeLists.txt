# The built-in backends, in the order in which they are listed to users. The first is the default.
# Each is a folder that defines bench::backends::make_<name>().
set(gpu_backends cold hot cupti graph)
set(host_backends cpu)
set(graph_alias graph-replay)

# Logic over plain data. It needs no CUDA, so that every build can test it.
set(sources
  cuda/memory/block_cache.cpp cuda/timing/calibration.cpp cuda/tracing/attribution.cpp
  cuda/tracing/breakdown.cpp cuda/tracing/classify.cpp cuda/tracing/counter_plan.cpp)

set(declarations "")
set(entries "")
foreach(name IN LISTS gpu_backends host_backends)
  if(BENCH_WITH_CUDA OR name IN_LIST host_backends)
    file(GLOB own CONFIGURE_DEPENDS ${name}/*.cpp)
    list(APPEND sources ${own})
    string(APPEND declarations "std::unique_ptr<backend> make_${name}();\n")
    set(made "backends::make_${name}().release()")
  else()
    set(made "new absent_backend{\"${name}\"}")
  endif()
  string(APPEND entries "{${made}, \"${${name}_alias}\"},\n")
endforeach()
file(CONFIGURE OUTPUT backend_declarations.inc CONTENT "${declarations}")
file(CONFIGURE OUTPUT backend_entries.inc CONTENT "${entries}")

if(BENCH_WITH_CUDA)
  file(GLOB_RECURSE platform CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cuda/*.cpp)
  list(APPEND sources cuda_machine.cpp ${platform})
  list(REMOVE_DUPLICATES sources)
else()
  list(APPEND sources machine_without_cuda.cpp)
endif()
bench_add_part(backends host_machine.cpp ${sources})
target_include_directories(bench_backends PRIVATE
  ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

if(BENCH_WITH_CUDA)
  target_include_directories(bench_backends SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} ${BENCH_CUPTI_INCLUDE_DIR})
  set_property(SOURCE cuda/tracing/cupti_library.cpp APPEND PROPERTY
    COMPILE_DEFINITIONS BENCH_CUPTI_LIBRARY_DIR="${BENCH_CUPTI_LIBRARY_DIR}")

  add_library(bench_kernels OBJECT cuda/timing/kernels.cu)
  set_target_properties(bench_kernels PROPERTIES
    POSITION_INDEPENDENT_CODE ON CUDA_VISIBILITY_PRESET hidden)
  target_include_directories(bench_kernels PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(bench_kernels PRIVATE bench_warnings)
  target_sources(${bench_library} PRIVATE $<TARGET_OBJECTS:bench_kernels>)
endif()
