bench_add_test(plan SOURCES plan.cpp ../run/stand_in.cpp)
