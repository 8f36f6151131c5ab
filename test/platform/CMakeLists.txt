# The CUDA platform's logic, on recorded traces and plain data. It needs no toolkit and no GPU.
bench_add_test(platform SOURCES attribution.cpp block_cache.cpp breakdown.cpp calibration.cpp
               classify.cpp counter_plan.cpp gpu_models.cpp)
target_include_directories(test_platform PRIVATE ${PROJECT_SOURCE_DIR}/backends)
target_compile_definitions(test_platform PRIVATE TRACES="${CMAKE_CURRENT_SOURCE_DIR}/traces.txt")

# These backends are plug-ins like a user's: they compile against the public headers alone.
add_library(plug_in_backends OBJECT ${PROJECT_SOURCE_DIR}/backends/cold/cold.cpp
            ${PROJECT_SOURCE_DIR}/backends/cpu/cpu.cpp ${PROJECT_SOURCE_DIR}/backends/hot/hot.cpp)
target_include_directories(plug_in_backends PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(plug_in_backends PRIVATE -O0)
set_target_properties(plug_in_backends PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
