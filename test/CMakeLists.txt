add_library(bench_test_support STATIC support/main.cpp)
target_include_directories(bench_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_test_support PUBLIC Catch2::Catch2)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
