# What the manual shows, through the public API alone. Its GPU code is in bench/examples.
bench_add_test(manual SOURCES manual.cpp)
