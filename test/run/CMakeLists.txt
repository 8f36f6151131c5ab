bench_add_test(passes SOURCES passes.cpp)

# stand_in.cpp defines this_machine(), so the linker leaves the real one in the archive.
add_executable(run_fixture fixture.cpp stand_in.cpp)
target_link_libraries(run_fixture PRIVATE bench_internal bench::bench)

find_package(Python3 3.11 COMPONENTS Interpreter QUIET)
if(Python3_FOUND)
  foreach(suite IN ITEMS faults outputs parts)
    add_test(NAME run_${suite} COMMAND Python3::Interpreter -B
             ${CMAKE_CURRENT_SOURCE_DIR}/test_${suite}.py)
    set_tests_properties(run_${suite} PROPERTIES ENVIRONMENT FIXTURE=$<TARGET_FILE:run_fixture>)
  endforeach()
endif()
