bench_add_python_test(layers check_layers.py ${PROJECT_SOURCE_DIR} include lib backends)
bench_add_python_test(layers.checker test_check_layers.py)

# A shared library that holds all of libbench.a, as a user's might.
add_library(whole_library MODULE ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(whole_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,bench::bench>)
bench_add_python_test(layers.symbols check_symbols.py ${CMAKE_NM} $<TARGET_FILE:whole_library>
                      $<TARGET_FILE:bench::bench>)
