# The libraries compiled into libbench.a, gathered in the target bench_dependencies. All are used
# header-only and under a renamed namespace, so a program may hold any other version of them.

include(FetchContent)
find_package(Threads REQUIRED)

add_library(bench_dependencies INTERFACE)

# Takes an installed copy, else downloads the pinned commit; sets <package>_headers to the include
# path. A download's own CMake is never run, so it adds no target to a parent project.
function(bench_use_headers package)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "VERSION;HEADER;NAMESPACE;RENAMED;GITHUB;COMMIT" "TARGETS")
  list(GET arg_TARGETS 0 target)
  set(names_taken OFF)
  foreach(name IN LISTS arg_TARGETS)
    if(TARGET ${name})
      set(names_taken ON)
    endif()
  endforeach()

  set(headers "")
  if(NOT names_taken) # by a parent project; the package file would refuse to load
    find_package(${package} ${arg_VERSION} CONFIG QUIET)
  endif()
  if(NOT names_taken AND ${package}_FOUND)
    get_target_property(headers ${target} INTERFACE_INCLUDE_DIRECTORIES)
  elseif(NOT ${package}_CONSIDERED_CONFIGS AND NOT CMAKE_DISABLE_FIND_PACKAGE_${package})
    # Headers may come without a package file, as conda's Boost does.
    find_path(BENCH_${package}_INCLUDE_DIR ${arg_HEADER})
    set(headers "${BENCH_${package}_INCLUDE_DIR}")
  endif()

  if(NOT headers)
    message(STATUS "libbench: ${package} is not installed; using github.com/${arg_GITHUB}")
    string(TOLOWER bench_${package} download)
    FetchContent_Declare(${download} SOURCE_SUBDIR not-built
      GIT_REPOSITORY https://github.com/${arg_GITHUB}.git GIT_TAG ${arg_COMMIT} GIT_SUBMODULES "")
    FetchContent_MakeAvailable(${download})
    set(headers "${${download}_SOURCE_DIR}/include")
  endif()

  target_include_directories(bench_dependencies SYSTEM INTERFACE ${headers})
  target_compile_definitions(bench_dependencies INTERFACE ${arg_NAMESPACE}=${arg_RENAMED})
  set(${package}_headers "${headers}" PARENT_SCOPE)
endfunction()

bench_use_headers(fmt VERSION 9 HEADER fmt/format.h NAMESPACE fmt RENAMED bench_fmt
  TARGETS fmt::fmt-header-only fmt::fmt
  GITHUB fmtlib/fmt COMMIT 40626af88bd7df9a5fb80be7b25ac85b122d6c21) # 11.2.0
target_compile_definitions(bench_dependencies INTERFACE FMT_HEADER_ONLY)

bench_use_headers(nlohmann_json VERSION 3.11 HEADER nlohmann/json.hpp
  NAMESPACE nlohmann RENAMED bench_nlohmann
  TARGETS nlohmann_json::nlohmann_json
  GITHUB nlohmann/json COMMIT 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03) # 3.11.3

bench_use_headers(CLI11 VERSION 2.1 HEADER CLI/CLI.hpp NAMESPACE CLI RENAMED bench_cli11
  TARGETS CLI11::CLI11
  GITHUB CLIUtils/CLI11 COMMIT 4160d259d961cd393fd8d67590a8c7d210207348) # 2.5.0

bench_use_headers(Boost VERSION 1.74 HEADER boost/math/distributions.hpp
  NAMESPACE boost RENAMED bench_boost
  TARGETS Boost::headers Boost::boost
  GITHUB boostorg/math COMMIT 529f3a759d83aa9437613666ea6293c9336d4069) # Boost 1.88.0
# Boost wraps its exceptions in classes that a shared library would always export.
target_compile_definitions(bench_dependencies INTERFACE BOOST_EXCEPTION_DISABLE)
if(NOT EXISTS "${Boost_headers}/boost/config.hpp")
  target_compile_definitions(bench_dependencies INTERFACE BOOST_MATH_STANDALONE)
endif()
# Boost builds some #include lines with macros, where the renaming changes the path too.
set(renamed_headers "${PROJECT_BINARY_DIR}/renamed")
file(MAKE_DIRECTORY "${renamed_headers}")
file(CREATE_LINK "${Boost_headers}/boost" "${renamed_headers}/bench_boost" SYMBOLIC)
target_include_directories(bench_dependencies SYSTEM INTERFACE "${renamed_headers}")

if(BENCH_BUILD_TESTS AND NOT TARGET Catch2::Catch2)
  FetchContent_Declare(Catch2 SYSTEM
    GIT_REPOSITORY https://github.com/catchorg/Catch2.git
    GIT_TAG fa43b77429ba76c462b1898d6cd2f2d7a9416b14 # 3.7.1
    FIND_PACKAGE_ARGS CONFIG)
  FetchContent_MakeAvailable(Catch2)
endif()
