# The Python package. pip builds it through scikit-build-core, which sets SKBUILD.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: PyInit__core; local: *; };\n")

# Builds libbench._core in a folder. Outside pip's builds, the package's Python files are linked
# into the folder too, so that it can be imported from there.
function(bench_add_python_module target folder)
  nanobind_add_module(${target} STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN libbench ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY $<1:${folder}/libbench>)
  target_link_libraries(${target} PRIVATE bench_internal bench::bench)
  # The frameworks have CUDA and C++ runtimes of their own, which must not meet those in the module.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  if(SKBUILD)
    return()
  endif()
  set(package ${PROJECT_SOURCE_DIR}/python/libbench)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${package} ${package}/*.py)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH subpackage)
    file(MAKE_DIRECTORY ${folder}/libbench/${subpackage})
    file(CREATE_LINK ${package}/${file} ${folder}/libbench/${file} SYMBOLIC)
  endforeach()
endfunction()

set(cuda_major 0)
if(BENCH_WITH_CUDA)
  set(cuda_major ${CUDAToolkit_VERSION_MAJOR})
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
bench_add_python_module(bench_python ${CMAKE_CURRENT_BINARY_DIR} ${sources})
target_compile_definitions(bench_python PRIVATE
  BENCH_VERSION="${PROJECT_VERSION}" BENCH_CUDA_MAJOR=${cuda_major})
bench_optimise_less(bench_python)

if(SKBUILD)
  install(TARGETS bench_python DESTINATION libbench)
  install(TARGETS benchctl DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

if(BENCH_BUILD_TESTS)
  # The same module over the tests' scripted machine, which stands in for a GPU.
  bench_add_python_module(bench_python_stand_in ${CMAKE_CURRENT_BINARY_DIR}/stand-in
    $<TARGET_OBJECTS:bench_python> ${PROJECT_SOURCE_DIR}/test/run/stand_in.cpp)
  add_dependencies(bench_python_stand_in bench_python)
endif()
