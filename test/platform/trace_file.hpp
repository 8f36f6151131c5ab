#pragma once

// Logs of calls as text, with a line for each log, CUDA call and step. Times are in nanoseconds.
// test/backends/record_backend.cpp writes such a file on a GPU.

#include "cuda/tracing/logged_call.hpp"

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

inline std::uintptr_t number(stream_id stream) { return static_cast<std::uintptr_t>(stream); }

inline void write(std::ostream& out, const std::string& name, const logged_call& log) {
  out << "log " << name << ' ' << number(log.timer) << ' ' << log.destroys_streams << '\n';
  for (const stream_id stream : log.blocking) out << "blocking " << number(stream) << '\n';
  for (const api_call& c : log.calls) {
    out << "call " << c.name << ' ' << whole_ns(c.start) << ' ' << whole_ns(c.end) << ' '
        << c.gate_expired_before << ' ' << c.gate_expired_after << '\n';
  }
  for (const stream_step& step : log.steps) {
    out << "step " << static_cast<int>(step.is) << ' ' << number(step.stream) << ' ' << step.event
        << ' ' << std::quoted(step.runs_on_gpu() ? step.what : "") << '\n';
  }
}

inline std::map<std::string, logged_call> read(std::istream& in) {
  const auto next = [&] {
    std::uintptr_t value = 0;
    in >> value;
    return value;
  };
  const auto time = [&] { return nanoseconds{static_cast<double>(next())}; };
  std::map<std::string, logged_call> logs;
  std::string name;
  for (std::string word; in >> word;) {
    if (word == "log") in >> name;
    logged_call& log = logs[name];
    if (word == "log") {
      log.timer = stream_id{next()};
      in >> log.destroys_streams;
    } else if (word == "blocking") {
      log.blocking.push_back(stream_id{next()});
    } else if (word == "call") {
      in >> word;
      log.calls.push_back({word, time(), time(), next() != 0, next() != 0});
    } else {
      log.steps.push_back({static_cast<stream_step::kind>(next()), stream_id{next()}, next()});
      in >> std::quoted(log.steps.back().what);
    }
  }
  return logs;
}

}  // namespace trace_file
