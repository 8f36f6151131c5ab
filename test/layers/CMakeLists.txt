bench_add_python_test(layers check_layers.py ${PROJECT_SOURCE_DIR} include lib)
bench_add_python_test(layers.checker test_check_layers.py)
