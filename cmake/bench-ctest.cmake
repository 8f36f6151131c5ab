# bench_add_ctest(<target> [NAME <name>] [SHARDS <count>] [CPU] [ARGS <argument>...])
#
# Registers a benchmark executable with CTest, under the label "bench". The results land in
# <name>.json in the current binary directory. See docs/command-line.md.
function(bench_add_ctest target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "CPU" "NAME;SHARDS" "ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "bench_add_ctest: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME ${target})
  endif()
  if(NOT DEFINED arg_SHARDS)
    set(arg_SHARDS 1)
  endif()
  if(NOT arg_SHARDS MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR "bench_add_ctest: SHARDS must be a positive integer, not '${arg_SHARDS}'")
  endif()

  if(arg_CPU)
    set(launcher "")
    set(isolation RUN_SERIAL ON)
  else()
    set(launcher sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/on-allocated-gpu.sh" "${CMAKE_BINARY_DIR}")
    set(isolation RESOURCE_GROUPS gpus:1)
  endif()
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}")
  set(step sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ctest-step.sh")
  set(common LABELS bench SKIP_RETURN_CODE 77)

  if(arg_SHARDS EQUAL 1)
    add_test(NAME ${arg_NAME}
             COMMAND ${launcher} ${step} "${stem}.json"
                     $<TARGET_FILE:${target}> --json "${stem}.json" ${arg_ARGS})
    set_tests_properties(${arg_NAME} PROPERTIES ${common} ${isolation})
    return()
  endif()

  set(files "")
  set(shards "")
  math(EXPR last "${arg_SHARDS} - 1")
  foreach(index RANGE ${last})
    list(APPEND files "${stem}.${index}.json")
    list(APPEND shards ${arg_NAME}.${index})
    add_test(NAME ${arg_NAME}.${index}
             COMMAND ${launcher} ${step} "${stem}.${index}.json"
                     $<TARGET_FILE:${target}> --shard ${index}/${arg_SHARDS}
                     --json "${stem}.${index}.json" ${arg_ARGS})
    set_tests_properties(${arg_NAME}.${index} PROPERTIES ${common} ${isolation})
  endforeach()
  # Were the shards a fixture, CTest would not run the merge after one of them had failed.
  add_test(NAME ${arg_NAME}
           COMMAND ${step} "${stem}.json" $<TARGET_FILE:bench::benchctl> merge ${files} -o "${stem}.json")
  set_tests_properties(${arg_NAME} PROPERTIES ${common} DEPENDS "${shards}")
endfunction()
