find_package(Python3 3.11 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  add_test(NAME report COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_report.py
    $<TARGET_FILE:benchctl>)
  set_tests_properties(report PROPERTIES SKIP_RETURN_CODE 77)
endif()
