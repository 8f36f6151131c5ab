bench_add_python_test(report test_report.py $<TARGET_FILE:benchctl>)
