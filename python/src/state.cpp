
#include "bindings.hpp"
#include "driver.hpp"
#include "settings.hpp"

#include <bench/error.hpp>
#include <bench/result.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>

namespace bench::python {
namespace {

void call(const nb::callable& function, std::size_t calls) {
  run_users_code([&] {
    for (; calls != 0; --calls) function();
  });
}

/// Makes a batch of calls. It holds the GIL only for the calls themselves, so other Python threads
/// run while the timer waits for the GPU. The first batch, and any that is captured, goes through
/// `run_guarded`, which prepares the frameworks for it.
class python_body {
 public:
  python_body(callback function, nb::callable run_guarded, nb::callable describe, bool has_gpu)
      : function_{std::move(function)},
        run_guarded_{std::move(run_guarded), std::move(describe)},
        has_gpu_{has_gpu} {}

  void operator()(cudaStream_t stream, timer& t, std::size_t calls) {
    // A first call may be what loads the driver.
    if (batches_++ < 2) driver_ = {};
    has_gpu_ ? run_for_gpu(stream, t, calls) : run_for_host(t, calls);
  }

 private:
  /// Starting and stopping this timer may wait for the GPU.
  void run_for_gpu(cudaStream_t stream, timer& t, std::size_t calls) {
    t.start();
    const auto captured =
        driver_.is_capturing(stream) ? reinterpret_cast<std::uintptr_t>(stream) : 0;
    function_.with_gil([&](const nb::callable& function) { run(function, calls, captured); });
    t.stop();
  }

  /// The scheduler takes a case without a GPU for host code, but a Python function may launch.
  /// The wait for the GIL, which is 5 ms if another thread is busy, stays out of the time.
  void run_for_host(timer& t, std::size_t calls) {
    driver_.synchronize();
    function_.with_gil([&](const nb::callable& function) {
      t.start();
      run(function, calls, 0);
    });
    driver_.synchronize();
    t.stop();
  }

  /// `captured` is the handle of the stream that is being captured, or zero.
  void run(const nb::callable& function, std::size_t calls, std::uintptr_t captured) const {
    if (captured == 0 && batches_ > 1) return call(function, calls);
    run_guarded_.with_gil([&](const nb::callable& guarded) { guarded(calls, captured); });
  }

  callback function_;
  callback run_guarded_;
  bool has_gpu_;
  loaded_driver driver_;
  std::size_t batches_ = 0;
};

/// Python may keep this after the case has ended.
struct borrowed_state {
  state* target;
  bool has_gpu;

  state* operator->() const {
    if (!target) throw error{"this State's benchmark function has returned"};
    return target;
  }
};

detail::body make_body(const borrowed_state& s, nb::callable function, nb::callable run_guarded,
                       const nb::callable& describe) {
  return {python_body{{std::move(function), describe}, std::move(run_guarded), describe, s.has_gpu},
          /*takes_stream=*/s.has_gpu};
}

/// A check that returns nothing has passed, as one that is written with `assert` has.
detail::function<bool()> make_check(nb::callable check, nb::callable describe) {
  return [held = callback{std::move(check), std::move(describe)}] {
    return held.with_gil([](const nb::callable& function) {
      nb::object verdict;
      run_users_code([&] { verdict = function(); });
      return verdict.is_none() || static_cast<bool>(nb::bool_{verdict});
    });
  };
}

nb::object to_python(const value& v) {
  if (v.type() == value::kind::text) return nb::cast(v.text());
  return v.type() == value::kind::integer ? nb::cast(v.integer()) : nb::cast(v.floating());
}

cudaStream_t to_stream(std::uintptr_t handle) {
  // Frameworks call the legacy default stream 0, and the scheduler knows it as cudaStreamLegacy.
  return reinterpret_cast<cudaStream_t>(handle != 0 ? handle : 1);
}

template <class Action>
void without_gil(Action action) {
  const nb::gil_scoped_release released;
  action();
}

}  // namespace

void bind_state(nb::module_& module) {
  using self = const borrowed_state&;
  using nb::callable;
  module.def("call", call);
  nb::class_<borrowed_state>{module, "State"}
      .def_ro("has_gpu", &borrowed_state::has_gpu)
      .def("device", [](self s) { return s->device(); })
      .def("stream", [](self s) { return reinterpret_cast<std::uintptr_t>(s->stream()); })
      .def("set_stream", [](self s, std::uintptr_t handle) { s->stream(to_stream(handle)); })
      .def("axis", [](self s, const std::string& name) { return to_python(s->axis<value>(name)); })
      .def("items", [](self s, std::uint64_t count) { s->items(count); })
      .def("bytes", [](self s, std::uint64_t read, std::uint64_t wrote) { s->bytes(read, wrote); })
      .def("flops",
           [](self s, double count, const std::string& kind) {
             s->flops(count, enum_named<arithmetic>("arithmetic", kind));
           })
      .def("waits", [](self s) { s->waits(); })
      .def("metric", [](self s, const std::string& name, double amount,
                        const std::string& unit) { s->metric(name, amount, unit); })
      .def("skip", [](self s, const std::string& reason) { s->skip(reason); })
      .def("reset",
           [](self s, callable f, callable describe) {
             s->reset(callback{f, describe});
           })
      .def("check",
           [](self s, callable f, callable describe) { s->check(make_check(f, describe)); })
      .def("variant",
           [](self s, const std::string& name, callable f, callable guarded, callable describe) {
             s->variant(name, make_body(s, f, guarded, describe));
           })
      .def("variant_reset",
           [](self s, callable f, callable describe) {
             s->variant_reset(callback{f, describe});
           })
      .def("variant_check",
           [](self s, callable f, callable describe) { s->variant_check(make_check(f, describe)); })
      .def("measure",
           [](self s, callable f, callable guarded, callable describe) {
             detail::body timed = make_body(s, f, guarded, describe);
             without_gil([&] { s->measure(std::move(timed)); });
           })
      .def("compare", [](self s) { without_gil([&] { s->measure(); }); })
      .def("race", [](self s) { without_gil([&] { s->race(); }); })
      .def("results", [](self s) { return to_json(s->results()); });
}

void call_with_state(const callback& function, state& s, bool has_gpu) {
  function.with_gil([&](const nb::callable& benchmark) {
    const nb::object lent = nb::cast(borrowed_state{&s, has_gpu});
    const auto take_back = [](borrowed_state* borrowed) { borrowed->target = nullptr; };
    const std::unique_ptr<borrowed_state, decltype(take_back)> loan{
        nb::inst_ptr<borrowed_state>(lent), take_back};
    benchmark(lent);
  });
}

}  // namespace bench::python
