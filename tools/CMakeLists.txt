add_subdirectory(benchctl)
