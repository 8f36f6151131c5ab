#pragma once

// Call records as text, with a line for each record, operation and CUDA call. Times are in
// nanoseconds. test/backends/record_backend.cpp writes such a file on a GPU.

#include "cuda/tracing/classify.hpp"

#include <iomanip>
#include <istream>
#include <map>
#include <ostream>

namespace trace_file {

using namespace bench;
using namespace bench::detail;

inline long long whole_ns(seconds time) {
  return static_cast<long long>(nanoseconds{time}.count());
}

inline void write(std::ostream& out, const std::string& name, const call_record& r) {
  out << "record " << name << ' ' << r.gated << ' ' << r.gate_expired << ' ' << r.work_left << ' '
      << whole_ns(r.host_time) << ' ' << whole_ns(r.event_time) << ' ' << whole_ns(r.empty_time)
      << '\n';
  if (!r.traced) return;
  const std::uint64_t origin = r.traced->own.front().start - 1'000'000;
  for (const auto* list : {&r.traced->own, &r.traced->body}) {
    for (const operation& op : *list) {
      out << (list == &r.traced->own ? "own " : "body ") << static_cast<int>(op.kind) << ' '
          << std::quoted(list == &r.traced->own ? "" : op.name) << ' ' << op.start - origin << ' '
          << op.end - origin << ' ' << op.stream << ' ' << op.graph_node << '\n';
    }
  }
  for (const api_call& c : r.traced->calls) {
    out << "call " << c.name << ' ' << whole_ns(c.start) << ' ' << whole_ns(c.end) << ' '
        << c.gate_expired_before << ' ' << c.gate_expired_after << '\n';
  }
}

inline std::map<std::string, call_record> read(std::istream& in) {
  const auto time = [&] {
    double ns = 0;
    in >> ns;
    return nanoseconds{ns};
  };
  std::map<std::string, call_record> records;
  call_record* r = nullptr;
  for (std::string word; in >> word;) {
    if (word == "record") {
      in >> word;
      r = &records[word];
      in >> r->gated >> r->gate_expired >> r->work_left;
      r->host_time = time();
      r->event_time = time();
      r->empty_time = time();
      continue;
    }
    trace& traced = r->traced ? *r->traced : r->traced.emplace();
    if (word == "call") {
      api_call& c = traced.calls.emplace_back();
      in >> c.name;
      c.start = time();
      c.end = time();
      in >> c.gate_expired_before >> c.gate_expired_after;
    } else {
      operation& op = (word == "own" ? traced.own : traced.body).emplace_back();
      int kind = 0;
      in >> kind >> std::quoted(op.name) >> op.start >> op.end >> op.stream >> op.graph_node;
      op.kind = static_cast<operation_kind>(kind);
    }
  }
  return records;
}

}  // namespace trace_file
