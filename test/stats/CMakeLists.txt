bench_add_test(stats SOURCES coverage.cpp estimate.cpp)
