if(NOT BENCH_WITH_CUDA)
  return()
endif()

bench_add_test(compat SOURCES host_test.cpp state_test.cpp)
bench_add_test(compat_gpu GPU SOURCES gpu_test.cpp gpu_benchmarks.cu)
foreach(target IN ITEMS test_compat test_compat_gpu)
  target_link_libraries(${target} PRIVATE bench::nvbench)
endforeach()

# One suite on the scripted machine, behind each kind of main.
add_library(compat_benchmarks OBJECT suite.cpp)
target_include_directories(compat_benchmarks PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(compat_benchmarks PUBLIC bench::nvbench bench_warnings)
add_executable(compat_suite $<TARGET_OBJECTS:compat_benchmarks>)
add_executable(compat_hooked hooked_main.cpp)
add_executable(compat_own_main hooked_main.cpp)
target_compile_definitions(compat_own_main PRIVATE OWN_MAIN)
target_link_libraries(compat_suite PRIVATE stand_in bench::main)
foreach(target IN ITEMS compat_hooked compat_own_main)
  target_link_libraries(${target} PRIVATE compat_benchmarks stand_in)
endforeach()
bench_add_python_test(compat_suites test_suites.py)
set_property(TEST compat_suites PROPERTY ENVIRONMENT SUITE=$<TARGET_FILE:compat_suite>
  HOOKED=$<TARGET_FILE:compat_hooked> OWN_MAIN=$<TARGET_FILE:compat_own_main>)

add_executable(compat_gpu_suite gpu_suite.cu)
target_link_libraries(compat_gpu_suite PRIVATE bench::nvbench bench_warnings)
bench_add_python_test(compat_gpu_suite test_gpu_suite.py)
set_tests_properties(compat_gpu_suite PROPERTIES
  ENVIRONMENT SUITE=$<TARGET_FILE:compat_gpu_suite> LABELS gpu RESOURCE_LOCK gpu)

# Passes if the compiler refuses left_out.cpp, and says why.
add_library(compat_left_out OBJECT EXCLUDE_FROM_ALL left_out.cpp)
target_link_libraries(compat_left_out PRIVATE bench::nvbench)
target_compile_definitions(compat_left_out PRIVATE WITH_ENVIRONMENT)
set_target_properties(compat_left_out PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME compat_left_out
         COMMAND ${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR} --target compat_left_out)
set_tests_properties(compat_left_out PROPERTIES
  PASS_REGULAR_EXPRESSION "error[^\n]*NVBENCH_ENVIRONMENT would never run" RUN_SERIAL ON)
