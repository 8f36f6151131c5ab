# Each folder is one part of libbench.a, and may include only the folders before it in this list.
foreach(part IN ITEMS model io stats schedule plan process run render cli)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  bench_add_part(${part} ${sources})
endforeach()
set_property(SOURCE cli/program.cpp run/result_file.cpp APPEND PROPERTY
  COMPILE_DEFINITIONS BENCH_VERSION="${PROJECT_VERSION}")
