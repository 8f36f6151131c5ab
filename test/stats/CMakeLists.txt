bench_add_test(stats SOURCES best_arm.cpp coverage.cpp estimate.cpp)
