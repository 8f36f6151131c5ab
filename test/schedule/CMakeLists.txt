bench_add_test(schedule SOURCES cases.cpp hazards.cpp measure.cpp method.cpp sampling.cpp)
