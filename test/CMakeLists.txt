add_library(bench_test_support STATIC support/main.cpp)
target_include_directories(bench_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_test_support PUBLIC Catch2::Catch2 PRIVATE bench_internal)

foreach(folder IN ITEMS results stats schedule plan cli run benchctl backends package)
  add_subdirectory(${folder})
endforeach()
