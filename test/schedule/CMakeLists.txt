bench_add_test(schedule SOURCES cases.cpp deceptive.cpp hazards.cpp measure.cpp method.cpp sampling.cpp)
