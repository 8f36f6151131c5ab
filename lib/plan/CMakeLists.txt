bench_add_part(plan backends.cpp names.cpp plan.cpp registry.cpp type_names.cpp validate.cpp)
