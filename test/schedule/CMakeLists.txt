bench_add_test(schedule SOURCES cases.cpp deceptive.cpp hazards.cpp measure.cpp method.cpp race.cpp sampling.cpp)
