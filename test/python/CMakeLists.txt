if(NOT BENCH_BUILD_PYTHON)
  return()
endif()

# Runs some of this folder's files under pytest, with the package that is built in `folder`.
function(add_pytest name folder)
  add_test(NAME python.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND ${Python_EXECUTABLE} -B -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set_tests_properties(python.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "PYTHONPATH=${folder};BENCHCTL=$<TARGET_FILE:benchctl>;PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
endfunction()

set(package ${PROJECT_BINARY_DIR}/python)
add_pytest(host ${package} test_measure.py test_checks.py test_guest.py test_program.py test_pytest_plugin.py)
add_pytest(cupti ${package} test_cupti.py)
add_pytest(manual ${package} ../api/test_manual.py)
add_pytest(stand_in ${package}/stand-in test_stand_in.py)
add_pytest(triton ${package} test_triton.py)
add_pytest(gpu ${package} test_gpu.py)
add_pytest(gpu_steps ${package} test_gpu_steps.py)
add_pytest(gpu_triton ${package} test_gpu_triton.py)
add_pytest(operators ${package} test_operators.py)
add_pytest(gpu_operators ${package} test_gpu_operators.py)
add_pytest(judge ${package} judge)
add_pytest(gpu_judge ${package} judge/test_gallery.py)
set_property(TEST python.gpu_judge APPEND PROPERTY ENVIRONMENT JUDGE_DEVICE=cuda)
add_pytest(ranks ${package} test_ranks.py)
add_pytest(gpu_ranks ${package} test_ranks.py)
set_property(TEST python.gpu_ranks APPEND PROPERTY ENVIRONMENT RANKS_DEVICE=cuda)
# These have time limits, which a busy machine would make them miss.
set_tests_properties(python.judge python.ranks PROPERTIES RUN_SERIAL ON)
set_tests_properties(python.gpu python.gpu_steps python.gpu_triton python.gpu_judge
                     python.gpu_operators python.gpu_ranks
                     PROPERTIES LABELS gpu RESOURCE_LOCK gpu)

add_test(NAME python.install
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${Python_EXECUTABLE}
                 ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/test/package/inherited.cmake)
set_tests_properties(python.install PROPERTIES LABELS package COST 100)
