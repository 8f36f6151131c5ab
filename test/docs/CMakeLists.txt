find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(STATUS "libbench: no Python, so the manual is not checked")
  return()
endif()

# Only a build of everything knows which sources are compiled.
if(BENCH_WITH_CUDA AND BENCH_BUILD_SUITE AND CMAKE_EXPORT_COMPILE_COMMANDS)
  set(compiled --compiled ${CMAKE_BINARY_DIR}/compile_commands.json)
endif()
add_test(NAME docs
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.py ${PROJECT_SOURCE_DIR} ${compiled})
add_test(NAME docs.warnings
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_warnings.py)
add_test(NAME docs.checker
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_check_docs.py)
