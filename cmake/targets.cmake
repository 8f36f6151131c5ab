# How this project's own code is compiled.
add_library(bench_internal INTERFACE)
target_include_directories(bench_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_compile_features(bench_internal INTERFACE cxx_std_17 cuda_std_17)
target_compile_definitions(bench_internal INTERFACE CLI=bench_cli11)
target_compile_options(bench_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${BENCH_WERROR}>>:-Werror>")
target_link_libraries(bench_internal INTERFACE
  fmt::fmt-header-only nlohmann_json::nlohmann_json CLI11::CLI11 Boost::headers)

add_library(bench STATIC)
add_library(bench::bench ALIAS bench)
set_target_properties(bench PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(bench PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(bench PUBLIC cxx_std_17)
target_link_libraries(bench PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# Compiles one part of libbench.a as the object library bench_<name>.
function(bench_add_part name)
  add_library(bench_${name} OBJECT ${ARGN})
  set_target_properties(bench_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(bench_${name} PRIVATE bench_internal)
  target_sources(bench PRIVATE $<TARGET_OBJECTS:bench_${name}>)
endfunction()

# Builds test_<name> from Catch2 sources and registers it with CTest.
function(bench_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU" "" "SOURCES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE bench_internal bench_test_support bench::bench)
  add_test(NAME ${name} COMMAND test_${name})
  if(arg_GPU)
    set_tests_properties(${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
  endif()
endfunction()
