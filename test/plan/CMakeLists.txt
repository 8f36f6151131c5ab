bench_add_test(plan SOURCES plan.cpp)
target_link_libraries(test_plan PRIVATE stand_in)
