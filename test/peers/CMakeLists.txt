find_package(Python3 3.11 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_test(NAME peers COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_compare.py)
endif()
