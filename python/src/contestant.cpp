// The part of the judge that lives in a candidate's process.
//
// A candidate can change anything that Python can reach. So from the moment that a call's inputs
// exist until its outputs have been handed in, no Python code runs except in the timed call, and
// every report is signed with a key that Python never sees. The GIL is never given up here, which
// keeps the candidate's threads from running between calls.
//
// Messages are lines, and libbench/judge/_link.py is the other end.

#include "bindings.hpp"
#include "body.hpp"
#include "driver.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>
#include <bench/measure.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>
#include <sstream>

namespace bench::python {
namespace {

class referee_link {
 public:
  explicit referee_link(int socket) : socket_{socket}, in_{::fdopen(socket, "r")}, key_{line()} {}

  /// Ends the process if the referee has gone.
  [[nodiscard]] std::string line() const {
    std::string text;
    for (int c = std::getc(in_); c != '\n'; c = std::getc(in_)) {
      if (c == EOF) std::_Exit(0);
      text += static_cast<char>(c);
    }
    return text;
  }

  void say(const std::string& text) {
    const std::string numbered = std::to_string(said_++) + ' ' + text;
    const nb::object hashed = hash_(nb::bytes{numbered.data(), numbered.size()},
                                    nb::arg("key") = nb::bytes{key_.data(), key_.size()});
    const auto signature = nb::cast<std::string>(hashed.attr("hexdigest")());
    if (::dprintf(socket_, "%s %s\n", signature.c_str(), text.c_str()) < 0) std::_Exit(0);
  }

 private:
  int socket_;
  std::FILE* in_;
  std::string key_;
  nb::object hash_ = nb::module_::import_("hashlib").attr("blake2b");
  std::size_t said_ = 0;
};

/// Calls Python, and keeps what it returns as plain data.
template <class Result, class... Arguments>
Result call(const nb::callable& function, const Arguments&... arguments) {
  auto returned = nb::cast<Result>(function(arguments...));
  PyGC_Disable();  // A collection would run finalisers at a time of the candidate's choosing.
  return returned;
}

/// An output's address and size, and whether it is contiguous.
using output = std::tuple<std::uintptr_t, std::size_t, bool>;

class contestant {
 public:
  contestant(int socket, nb::callable prepare, bool has_gpu)
      : referee_{socket}, prepare_{std::move(prepare)}, has_gpu_{has_gpu} {}

  [[noreturn]] void serve(const nb::callable& answer) {
    for (;;) {
      std::istringstream request{referee_.line()};
      const auto command = next<std::string>(request);
      if (command == "ask") {
        referee_.say("answer " + call<std::string>(answer, next<std::string>(request)));
      } else if (command == "call") {
        fetch_inputs();
        run();
        hand_in();
        referee_.say("called");
      } else {
        referee_.say("timed " + to_json({measure(request)}).first.at(0));
      }
    }
  }

 private:
  template <class T>
  static T next(std::istream& words) {
    T word{};
    words >> word;
    return word;
  }

  result measure(std::istream& request) {
    settings config;
    config.timeout = seconds{next<double>(request)};
    if (const auto samples = next<std::size_t>(request)) config.samples = samples;
    const bool waits = next<bool>(request);
    config.timeline = next<bool>(request);  // This has every call traced.
    const auto benchmark = [&](state& s) {
      if (has_gpu_) s.stream(to_stream(0));
      if (waits) s.waits();
      s.reset([&] {
        hand_in();
        fetch_inputs();
      });
      const auto body = [&](cudaStream_t /*stream*/, timer& t, std::size_t calls) {
        t.start();
        for (; calls != 0; --calls) run();
        if (waits) driver_.synchronize();
        t.stop();
      };
      s.measure(detail::body{body, /*takes_stream=*/has_gpu_, /*manual=*/false});
    };
    result measured = measure_case(benchmark, has_gpu_ ? "cold" : "cpu", config).at(0);
    if (measured.status == status::ok) hand_in();
    return measured;
  }

  /// The referee writes the inputs only once Python has prepared the call, and the GPU is idle.
  void fetch_inputs() {
    referee_.say("next");
    std::istringstream round{referee_.line()};
    outbox_begin_ = next<std::size_t>(round);
    outbox_end_ = next<std::size_t>(round);
    std::tie(function_, arena_) =
        call<std::pair<nb::callable, std::uintptr_t>>(prepare_, next<std::string>(round));
    driver_.synchronize();
    referee_.say("ready");
    has_inputs_ = referee_.line() == "go";
  }

  void run() {
    if (!std::exchange(has_inputs_, false)) throw error{"a call was made without new inputs"};
    outputs_ = call<std::vector<output>>(function_);
  }

  /// Copies the last call's outputs to the outbox, and says where in memory they came from.
  void hand_in() {
    if (!outputs_) return;
    driver_.synchronize();
    std::string report = "done";
    std::size_t at = outbox_begin_;
    for (const auto& [address, size, contiguous] : *outputs_) {
      if (size > outbox_end_ - at) throw error{"the outputs are larger than the reference's"};
      copy(arena_ + at, address, size);
      report += detail::format(" {},{},{},{:d}", at, address - arena_, size, contiguous);
      at = std::min(outbox_end_, (at + size + alignment - 1) / alignment * alignment);
    }
    driver_.synchronize();
    outputs_.reset();
    referee_.say(report);
  }

  /// On the host this starts from the end, so that it cannot trail a thread that is still writing.
  void copy(std::uintptr_t to, std::uintptr_t from, std::size_t size) const {
    if (has_gpu_) return driver_.copy(to, from, size);
    while (size != 0) {
      const std::size_t part = std::min<std::size_t>(size, 1 << 14);
      size -= part;
      std::memmove(reinterpret_cast<void*>(to + size), reinterpret_cast<void*>(from + size), part);
    }
  }

  static constexpr std::size_t alignment = 512;

  referee_link referee_;
  nb::callable prepare_;
  bool has_gpu_;
  loaded_driver driver_;

  nb::callable function_;
  std::uintptr_t arena_ = 0;
  std::size_t outbox_begin_ = 0;
  std::size_t outbox_end_ = 0;
  bool has_inputs_ = false;
  std::optional<std::vector<output>> outputs_;
};

}  // namespace

void bind_contestant(nb::module_& module) {
  module.def("serve_referee",
             [](int socket, const nb::callable& answer, nb::callable prepare, bool has_gpu) {
               contestant{socket, std::move(prepare), has_gpu}.serve(answer);
             });
}

}  // namespace bench::python
