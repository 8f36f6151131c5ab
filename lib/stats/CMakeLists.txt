bench_add_part(stats distributions.cpp estimate.cpp stopping.cpp)
