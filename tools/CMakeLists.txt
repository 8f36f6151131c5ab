# The objects go elsewhere, so that the program can be tools/benchctl in the build tree.
add_subdirectory(benchctl benchctl-objects)
