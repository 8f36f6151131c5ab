# Install rules, the CMake and pkg-config package files, and CPack.

if(PROJECT_IS_TOP_LEVEL)
  # The documented nvcc line names PREFIX/lib, also where the system would choose lib64.
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries are installed, under the prefix")
  set(CMAKE_INSTALL_DOCDIR share/doc/libbench CACHE STRING "Where the manual is installed")
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bench)

install(TARGETS ${bench_library} bench_main EXPORT bench-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS bench_nvbench EXPORT bench-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/bench/compat)
install(TARGETS benchctl EXPORT bench-targets)
install(EXPORT bench-targets NAMESPACE bench:: DESTINATION ${package_dir})
install(DIRECTORY include/bench TYPE INCLUDE)
install(FILES docs/result.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/bench)
# The manual, with all that it links to. test/docs/check_docs.py has the same list.
install(FILES LICENSE THIRD-PARTY-NOTICES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY bench/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench
        PATTERN __pycache__ EXCLUDE)

configure_file(cmake/bench-config.cmake.in package/bench-config.cmake @ONLY)
write_basic_package_version_file(package/bench-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/bench-config.cmake
              ${PROJECT_BINARY_DIR}/package/bench-config-version.cmake
              cmake/bench-ctest.cmake cmake/ctest-step.sh cmake/on-allocated-gpu.sh
        DESTINATION ${package_dir})

# Every path is relative to the file's own, so that the prefix can be moved.
file(RELATIVE_PATH pc_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
if(BENCH_WITH_CUDA)
  set(pc_cuda_libs "-L\${cudalibdir} -lcudart_static -lrt")
endif()
configure_file(cmake/bench.pc.in package/bench.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/bench.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(flavour nocuda)
  if(BENCH_WITH_CUDA)
    set(flavour cuda${CUDAToolkit_VERSION_MAJOR})
  endif()
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_NAME libbench)
  set(CPACK_PACKAGE_CONTACT "The libbench project")
  set(CPACK_PACKAGE_FILE_NAME libbench-${PROJECT_VERSION}-${flavour}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_DESCRIPTION "The static library, its headers and package files, and benchctl.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.git)(/|$)")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_PACKAGE_NAME libbench-dev)
  set(CPACK_DEBIAN_PACKAGE_RELEASE 1+${flavour})
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  include(CPack)
endif()
