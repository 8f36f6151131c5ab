// A flag of your own, a benchmark registered at run time, and your own stopping rule.

#include <bench/bench.hpp>

#include <cuda_runtime_api.h>

#include <memory_resource>
#include <string>

namespace {

void clear(bench::state& s) {
  const auto bytes = s.axis<std::size_t>("MiB") << 20;
  void* data = s.memory_resource()->allocate(bytes);
  s.bytes(0, bytes);
  s.measure([&](cudaStream_t stream) { cudaMemsetAsync(data, 0, bytes, stream); });
}

}  // namespace

int main(int argc, char** argv) {
  int largest = 64;
  bench::program program;
  program.option("--largest", "Largest buffer, in MiB",
                 [&](const std::string& text) { largest = std::stoi(text); });
  program.on_parsed([&] {
    bench::add("clear", clear)
        .axis("MiB", bench::range(32, largest, 32))
        .stop_when(
            [](const bench::sampling_progress& p) { return p.half_width < p.estimate / 50; });
  });
  return program.run(argc, argv);
}
