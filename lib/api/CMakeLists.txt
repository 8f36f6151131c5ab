bench_add_part(api measure.cpp state.cpp)
