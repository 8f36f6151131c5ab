# benchctl takes only the parts of the library that need no CUDA.
file(GLOB sources CONFIGURE_DEPENDS
  input/*.cpp verdict/*.cpp compare/*.cpp ab/*.cpp best/*.cpp history/*.cpp merge/*.cpp export/*.cpp)
add_library(benchctl_core STATIC output.cpp ${sources})
foreach(part IN ITEMS model contest io stats process run render)
  target_sources(benchctl_core PRIVATE $<TARGET_OBJECTS:bench_${part}>)
endforeach()
bench_use_precompiled_header(benchctl_core)
target_include_directories(benchctl_core PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(benchctl_core PUBLIC bench_internal PRIVATE bench_zlib)

add_executable(benchctl main.cpp)
bench_leave_unoptimised(main.cpp)
set_target_properties(benchctl PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_compile_definitions(benchctl PRIVATE BENCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(benchctl PRIVATE benchctl_core)

add_subdirectory(report)
