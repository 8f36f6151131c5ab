bench_add_part(results identity.cpp value.cpp)
