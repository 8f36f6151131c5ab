# A project that uses an installed libbench.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX ${MORE_LANGUAGES})

find_package(bench 1.0 CONFIG REQUIRED)
add_executable(host ../sources/host.cpp)
target_link_libraries(host PRIVATE bench::main)

if(CMAKE_CUDA_COMPILER_LOADED)
  add_executable(device ../sources/device.cu)
  target_link_libraries(device PRIVATE bench::bench)

  add_executable(ported ../sources/ported.cu)
  target_link_libraries(ported PRIVATE bench::nvbench bench::main)
  set_target_properties(ported PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
endif()

add_executable(visible ../sources/host.cpp ../sources/visible.cpp)
target_link_libraries(visible PRIVATE bench::main)

enable_testing()
bench_add_ctest(host SHARDS 2 ARGS --timeout 0.05 --axis "n=[10,20,30]")
bench_add_ctest(host NAME serial CPU ARGS --timeout 0.05)
bench_add_ctest(visible ARGS --timeout 0.05)
