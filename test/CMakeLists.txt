add_library(bench_test_options INTERFACE)
target_include_directories(bench_test_options INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(bench_test_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
target_compile_definitions(bench_test_options INTERFACE CATCH_CONFIG_FAST_COMPILE)
target_link_libraries(bench_test_options INTERFACE Catch2::Catch2)

add_library(bench_test_support STATIC support/main.cpp)
target_link_libraries(bench_test_support PUBLIC bench_test_options)

add_library(bench_test_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(bench_test_precompiled PRIVATE bench_internal bench_test_options)
target_precompile_headers(bench_test_precompiled PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp>"
  "$<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_SOURCE_DIR}/support/catch.hpp>")

find_package(Python3 3.11 COMPONENTS Interpreter)
if(Python3_FOUND)
  set(BENCH_TEST_PYTHON ${Python3_EXECUTABLE})
else()
  message(WARNING "libbench: without Python 3.11 or newer, the tests written in it will be skipped")
endif()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
