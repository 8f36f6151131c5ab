# Fills page.html with the style sheet, `scripts` and `chart_js` (which may be empty), and writes
# its bytes to page.inc as an array's initialiser.
set(folder "${CMAKE_CURRENT_LIST_DIR}/page")
file(READ "${folder}/style.css" style)
foreach(file IN LISTS scripts)
  file(READ "${file}" text)
  string(APPEND script "${text}\n")
endforeach()
if(chart_js)
  file(READ "${folder}/chart.js.license" license)
  file(READ "${chart_js}" text)
  set(library "/*\n${license}*/\n${text}")
endif()

file(READ "${folder}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" bytes)
string(REGEX REPLACE ".." "'\\\\x\\0'," bytes "${bytes}")
file(WRITE page.inc "${bytes}\n")
