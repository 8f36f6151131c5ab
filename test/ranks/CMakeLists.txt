bench_add_test(team SOURCES team.cpp)

if(NOT TARGET example_all_reduce)
  add_test(NAME ranks_mpi COMMAND sh -c "echo 'this test needs MPI' && exit 77")
  set_tests_properties(ranks_mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()
add_executable(ranks_fixture fixture.cpp)
target_link_libraries(ranks_fixture PRIVATE bench_internal stand_in bench::bench MPI::MPI_CXX)
bench_add_python_test(ranks_mpi test_mpi.py)
set_tests_properties(ranks_mpi PROPERTIES RUN_SERIAL ON ENVIRONMENT
  "MPIEXEC=${MPIEXEC_EXECUTABLE};FIXTURE=$<TARGET_FILE:ranks_fixture>;EXAMPLE=$<TARGET_FILE:example_all_reduce>")
