# Only with CUDA, which the gate needs to link. It runs without a GPU.
if(BENCH_WITH_CUDA)
  add_executable(api_1_0 api_1_0.cpp)
  target_link_libraries(api_1_0 PRIVATE bench_warnings bench::bench)
  add_test(NAME api_1_0 COMMAND api_1_0 --scale 2 --loud
    --filter "^host" --backend cold,hot,cupti,graph,cpu,mine -b host_typed -a "n=[1,2]" -d 0
    --precision 1 --precision-floor 50 --min-samples 3 --timeout 0.1 --flush clean
    --keep-persisting-l2 -b host_product --samples 3 -b host_added --repeat 2 --shard 0/1
    --case-timeout 60 --tag key=value --best n -q --json api.json --csv api.csv --md api.md)

  add_executable(api_1_1 api_1_1.cpp)
  target_link_libraries(api_1_1 PRIVATE bench_warnings bench::bench)
  add_test(NAME api_1_1 COMMAND api_1_1 --timeout 0.1 --warm-up 0.001 --recheck --explain
    --peaks memory=3T,bf16=800T --best n,variant --race -q --json api_1_1.json)
endif()
