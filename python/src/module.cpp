#include "bindings.hpp"
#include "callback.hpp"
#include "model/containers.hpp"
#include "model/identity.hpp"
#include "plan/registry.hpp"
#include "platform/machine.hpp"
#include "ranks.hpp"
#include "run/runner.hpp"
#include "settings.hpp"

#include <bench/bench.hpp>
#include <bench/measure.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <optional>

namespace bench::python {
namespace {

using detail::this_runner;

bool needs_gpu(const std::string& backend_name) {
  return this_runner().with_registry([&](const detail::registry& r) {
    return !find_backend(detail::this_machine(), r, backend_name).traits().host_timed;
  });
}

using plain_value = std::variant<std::int64_t, double, std::string>;

value to_value(const plain_value& given) {
  return std::visit([](const auto& held) { return value{held}; }, given);
}

json_results measure_here(nb::callable function, const nb::callable& describe,
                          const std::string& name,
                          const std::vector<std::pair<std::string, plain_value>>& axes,
                          const std::string& backend_name, const nb::dict& keywords,
                          bool on_main_thread, const nb::object& group) {
  const auto ranks = make_transport(group);
  const settings config = to_settings(keywords, describe);
  const callback benchmark{std::move(function), describe};

  // The turn ends only once this thread has the GIL again. Asking for that while the interpreter
  // is exiting would abort it, and the interpreter waits for the turn before it does.
  std::unique_lock<detail::turn> turn;
  const nb::gil_scoped_release released;
  turn = this_runner().take_turn();
  std::optional<in_step> together;
  if (ranks) together.emplace(*ranks);
  const bool has_gpu = needs_gpu(backend_name);
  std::optional<cancel_on_interrupt> interrupt;
  if (on_main_thread) interrupt.emplace();
  auto results =
      measure_case([&](state& s) { call_with_state(benchmark, s, has_gpu); }, backend_name, config);
  const auto given = detail::mapped(axes, [](const auto& a) {
    return axis_value{a.first, to_value(a.second)};
  });
  for (result& r : results) {
    r.benchmark = name;
    r.axes.insert(r.axes.begin(), given.begin(), given.end());
    r.id = detail::result_id(r);
  }
  return to_json(results);
}

using axis_values = std::vector<plain_value>;
using names = std::vector<std::string>;

void add_benchmark(nb::callable function, const nb::callable& describe, const std::string& name,
                   const std::vector<std::pair<std::string, axis_values>>& axes, const names& fixed,
                   const std::vector<names>& zips, bool cpu, const names& backends,
                   const nb::dict& keywords) {
  settings config = to_settings(keywords, describe);
  benchmark added = add(name, [cpu, held = callback{std::move(function), describe}](state& s) {
    call_with_state(held, s, !cpu);
  });
  if (cpu) added.cpu();
  for (const std::string& backend : backends) added.backend(backend);
  for (const auto& [axis, given] : axes) added.axis(axis, detail::mapped(given, to_value));
  for (const std::string& axis : fixed) added.fixed(axis);
  this_runner().with_registry([&](detail::registry& r) {
    r.benchmarks.back().zips = zips;
    r.benchmarks.back().settings = std::move(config);
  });
}

names to_words(const std::vector<nb::bytes>& encoded) {
  return detail::mapped(encoded, [](const auto& w) { return std::string{w.c_str(), w.size()}; });
}

int run_program(const std::vector<nb::bytes>& command, const std::vector<nb::bytes>& worker,
                const std::vector<nb::bytes>& source_files, const nb::callable& flush,
                const nb::object& group) {
  const auto ranks = make_transport(group);
  std::optional<in_step> together;
  if (ranks) together.emplace(*ranks);
  this_runner().source_files = to_words(source_files);
  const names words = to_words(command);
  const auto arguments = detail::mapped(words, [](const auto& word) { return word.c_str(); });

  const names interpreter = to_words(worker);
  this_runner().worker_command = {interpreter.at(0), interpreter,
                                  detail::this_launch().command.directory};
  // The interpreter must end in its own way, or a script's exit handlers would not run.
  this_runner().exit_worker = [](int status) {
    const nb::gil_scoped_acquire gil;
    Py_Exit(status);
  };
  program main;
  // By then, standard output leads to standard error if a document is to be written to it.
  main.on_parsed([&] {
    const nb::gil_scoped_acquire gil;
    flush();
  });
  const nb::gil_scoped_release released;
  return main.run(static_cast<int>(arguments.size()), arguments.data());
}

}  // namespace
}  // namespace bench::python

NB_MODULE(_core, module) {
  using namespace bench::python;
  // The registry outlives the interpreter, and with it the functions that were registered.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const bench::usage_error& e) {
      PyErr_SetString(PyExc_ValueError, e.what());
    }
  });

  module.attr("version") = BENCH_VERSION;
  module.attr("cuda_major") = BENCH_CUDA_MAJOR;
  bind_body(module);
  bind_state(module);
  bind_progress(module);
  bind_results(module);
  bind_steps(module);
  bind_ranks(module);
  bind_contestant(module);
  module.def("measure_case", measure_here, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg().none());
  module.def("cancel", [] { this_runner().cancel.request(); });
  module.def(
      "stop_other_threads", [] { this_runner().end_other_threads_turns(); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("add", add_benchmark);
  module.def("run", run_program, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}
