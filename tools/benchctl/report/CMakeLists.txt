# Chart.js comes from a package, else from a pinned download. A build without it still makes
# reports, with tables in place of the plots.
find_file(BENCH_CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js
  DOC "Chart.js 3's chart.min.js, to embed in reports; OFF to go without")
set(chart_js "${BENCH_CHART_JS}")
if(chart_js MATCHES "-NOTFOUND$" AND NOT FETCHCONTENT_FULLY_DISCONNECTED)
  set(download "${CMAKE_CURRENT_BINARY_DIR}/chart.min.js")
  if(NOT EXISTS "${download}") # a failure leaves an empty file, so an offline machine waits once
    file(DOWNLOAD https://cdnjs.cloudflare.com/ajax/libs/Chart.js/3.9.1/chart.min.js "${download}"
      TIMEOUT 10 TLS_VERIFY ON STATUS ignored)
    file(TOUCH "${download}")
  endif()
  file(SHA256 "${download}" digest)
  if(digest STREQUAL fbc45926e6b46845a0f905552a0e0b1331049bff1115ecf94dbe0904d895e710)
    set(chart_js "${download}")
  endif()
endif()
if(NOT chart_js)
  set(chart_js "")
  message(STATUS "libbench: no Chart.js (package libjs-chart.js); reports will have tables for plots")
endif()

set(scripts dom format model bars plot notices history winners comparisons sweeps breakdown limits
  detail table main)
list(TRANSFORM scripts REPLACE "(.+)" "${CMAKE_CURRENT_SOURCE_DIR}/page/\\1.js")
add_custom_command(OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} "-Dscripts=${scripts}" "-Dchart_js=${chart_js}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake page/page.html page/style.css page/chart.js.license ${scripts} ${chart_js}
  VERBATIM)

add_library(benchctl_report OBJECT report.cpp ${CMAKE_CURRENT_BINARY_DIR}/page.inc)
bench_use_precompiled_header(benchctl_report)
target_include_directories(benchctl_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(benchctl_report PRIVATE benchctl_core)
target_link_libraries(benchctl PRIVATE benchctl_report)

# For clang-tidy, which needs no more of a build than this.
add_custom_target(bench_generated_sources DEPENDS page.inc)
