bench_add_test(cli SOURCES axes.cpp selection.cpp)
target_link_libraries(test_cli PRIVATE stand_in)

# tools/dev fuzz builds and runs this.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(parser cli/axis_spec.cpp cli/numbers.cpp plan/registry.cpp)
  list(TRANSFORM parser PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  add_executable(fuzz_axes EXCLUDE_FROM_ALL fuzz_axes.cpp ${parser})
  target_link_libraries(fuzz_axes PRIVATE benchctl_core)
  target_link_options(fuzz_axes PRIVATE -fsanitize=fuzzer)
endif()
