# zlib, with which benchctl reads gzip files, as the target bench_zlib. libbench.a does not use it.
# As in dependencies.cmake, an installed copy comes first, and a download's own CMake is never run.

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  add_library(bench_zlib INTERFACE)
  target_link_libraries(bench_zlib INTERFACE ZLIB::ZLIB)
  return()
endif()

message(STATUS "libbench: zlib is not installed; using github.com/madler/zlib")
FetchContent_Declare(bench_zlib SOURCE_SUBDIR not-built
  GIT_REPOSITORY https://github.com/madler/zlib.git
  GIT_TAG 51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf) # 1.3.1
FetchContent_MakeAvailable(bench_zlib)

enable_language(C)
set(zlib_sources adler32 crc32 gzclose gzlib gzread inffast inflate inftrees zutil)
list(TRANSFORM zlib_sources REPLACE "(.+)" "${bench_zlib_SOURCE_DIR}/\\1.c")
add_library(bench_zlib STATIC ${zlib_sources})
set_target_properties(bench_zlib PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(bench_zlib PRIVATE NO_GZCOMPRESS Z_HAVE_UNISTD_H)
target_include_directories(bench_zlib SYSTEM PUBLIC ${bench_zlib_SOURCE_DIR})
