bench_add_program(example_scale SOURCES scale.cu LINK bench::bench)
bench_add_program(example_autotune SOURCES autotune.cu LINK bench::bench)
bench_add_program(example_main SOURCES custom_main.cpp LINK bench::bench CUDA::cudart_static)

bench_add_program(example_features
  SOURCES backend.cpp ranges.cu sort.cu tuning.cu variants.cu
  LINK bench::main CUDA::cudart_static)
if(TARGET CUDA::cublas)
  target_sources(example_features PRIVATE gemm.cpp)
  target_link_libraries(example_features PRIVATE CUDA::cublas)
endif()

# The example backends with the reference workloads.
bench_add_program(example_backend SOURCES backend.cpp ../suite.cpp LINK bench::main bench_workloads)

add_library(example_tiled_gemm STATIC tiled_gemm.cu)
target_link_libraries(example_tiled_gemm PUBLIC CUDA::cudart_static PRIVATE bench_warnings)
bench_add_program(example_race SOURCES race_gemm.cpp LINK bench::main example_tiled_gemm)
if(TARGET CUDA::cublasLt)
  target_sources(example_race PRIVATE race_cublaslt.cpp)
  target_link_libraries(example_race PRIVATE CUDA::cublasLt)
endif()
