bench_add_part(run channel.cpp console.cpp interrupts.cpp launch.cpp ledger.cpp outputs.cpp
               passes.cpp run.cpp supervisor.cpp worker.cpp worker_link.cpp)
