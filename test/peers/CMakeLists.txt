find_package(Python3 3.11 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_test(NAME peers COMMAND Python3::Interpreter -B -m unittest discover
           -s ${CMAKE_CURRENT_SOURCE_DIR})
else()
  message(STATUS "libbench: no Python 3.11 or later; the tests of bench/'s scripts will be skipped")
  add_test(NAME peers COMMAND ${CMAKE_COMMAND} -E echo "skipped: this test needs Python 3.11")
  set_tests_properties(peers PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endif()
