bench_add_test(cli SOURCES axes.cpp selection.cpp)
target_link_libraries(test_cli PRIVATE stand_in)

# With Clang: cmake --build BUILD --target fuzz_axes && BUILD/test/cli/fuzz_axes -max_total_time=600
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(parser cli/axis_spec.cpp cli/numbers.cpp plan/registry.cpp io/text.cpp io/json_node.cpp
             io/json_tree.cpp model/value.cpp model/format.cpp)
  list(TRANSFORM parser PREPEND ${PROJECT_SOURCE_DIR}/lib/)
  set(instrumented -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz_axes EXCLUDE_FROM_ALL fuzz_axes.cpp ${parser})
  target_compile_options(fuzz_axes PRIVATE ${instrumented})
  target_link_options(fuzz_axes PRIVATE ${instrumented})
  target_link_libraries(fuzz_axes PRIVATE bench_internal)
endif()
