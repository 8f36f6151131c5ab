if(NOT BENCH_WITH_CUDA)
  return()
endif()

bench_add_test(compat SOURCES host_test.cpp)
bench_add_test(compat_gpu GPU SOURCES gpu_test.cpp gpu_benchmarks.cu)
foreach(target IN ITEMS test_compat test_compat_gpu)
  target_link_libraries(${target} PRIVATE bench::nvbench)
endforeach()

# Passes if the part of left_out.cpp under #ifdef <part> draws the compiler's <complaint>.
function(add_left_out_test part complaint)
  string(TOLOWER compat_left_out_${part} name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL left_out.cpp)
  target_link_libraries(${name} PRIVATE bench::nvbench)
  target_compile_definitions(${name} PRIVATE ${part})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR} --target ${name})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${complaint} RUN_SERIAL ON)
endfunction()

add_left_out_test(MAIN_HOOK "error[^\n]*INITIALIZE_CUSTOM_POST[^\n]*would never run")
add_left_out_test(READING_TIMES "error[^\n]*get_float64")
