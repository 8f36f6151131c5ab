# Each folder is one part of libbench.a, and may include only the folders before it in this list.
foreach(part IN ITEMS model stats contest io platform ranks observe sample policy explain
                      case plan process run render compat cli)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  bench_add_part(${part} ${sources})
endforeach()
foreach(part IN ITEMS plan process run render compat cli)
  bench_optimise_less(bench_${part})
endforeach()
bench_leave_unoptimised(cli/command_line.cpp)
set_property(SOURCE cli/program.cpp run/runner.cpp APPEND PROPERTY
  COMPILE_DEFINITIONS BENCH_VERSION="${PROJECT_VERSION}")
