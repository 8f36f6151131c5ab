# The objects go elsewhere, so that the program can be tools/benchctl in the build tree.
add_subdirectory(benchctl benchctl-objects)
bench_optimise_less(benchctl_core)
bench_optimise_less(benchctl_report)
