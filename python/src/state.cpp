
#include "bindings.hpp"
#include "body.hpp"
#include "settings.hpp"

#include <bench/error.hpp>
#include <bench/result.hpp>
#include <bench/rotating.hpp>

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>

namespace bench::python {
namespace {

/// Python may keep this after the case has ended.
struct borrowed_state {
  state* target;
  bool has_gpu;

  state* operator->() const {
    if (!target) throw error{"this State's benchmark function has returned"};
    return target;
  }
};

auto make_check(nb::callable check, nb::callable describe) {
  return [held = callback{std::move(check), std::move(describe)}] {
    return held.with_gil([](const nb::callable& function) {
      nb::object verdict;
      run_users_code([&] { verdict = function(); });
      return nb::cast<bool>(verdict);
    });
  };
}

nb::object to_python(const value& v) {
  if (v.type() == value::kind::text) return nb::cast(v.text());
  return v.type() == value::kind::integer ? nb::cast(v.integer()) : nb::cast(v.floating());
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
      .def("copies_to_rotate",
           [](self s, std::size_t bytes) {
             return rotating{*s.operator->(), bytes, [] { return char{}; }}.size();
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
           [](self s, const std::string& name, const callable& body, const callable& describe) {
             s->variant(name, make_body(body, describe, s.has_gpu));
           })
      .def("variant_reset",
           [](self s, callable f, callable describe) {
             s->variant_reset(callback{f, describe});
           })
      .def("variant_check",
           [](self s, callable f, callable describe) { s->variant_check(make_check(f, describe)); })
      .def("measure",
           [](self s, const callable& body, const callable& describe) {
             detail::body timed = make_body(body, describe, s.has_gpu);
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
