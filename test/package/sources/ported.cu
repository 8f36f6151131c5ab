#include <nvbench/nvbench.cuh>

#include <string>

void ported(nvbench::state& state) {
  state.exec([](nvbench::launch&) { static_cast<void>(std::to_string(1.5)); });
}
NVBENCH_BENCH(ported).set_is_cpu_only(true);
