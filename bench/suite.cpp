// The reference workloads, each under its own name.

#include "workloads.hpp"

#include <bench/bench.hpp>

namespace {

bool register_reference_workloads() {
  for (const workloads::workload& w : workloads::reference()) {
    bench::add(w.name, [&w](bench::state& s) {
      if (w.bytes_read + w.bytes_written != 0) s.bytes(w.bytes_read, w.bytes_written);
      if (w.flops != 0) s.flops(w.flops);
      s.measure(w.prepare());
    });
  }
  return true;
}

[[maybe_unused]] const bool registered = register_reference_workloads();

}  // namespace
