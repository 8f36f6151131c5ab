#include "settings.hpp"

#include "model/settings_table.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <set>

namespace bench::python {
namespace {

/// A copy of `sampling_progress` that Python may keep.
struct progress {
  std::vector<double> samples_ns;
  double estimate_ns;
  double half_width_ns;
  double elapsed_s;
};

/// Converts one keyword's value to the type of its setting.
struct converter {
  const char* keyword;
  nb::handle given;
  const nb::callable& describe;

  template <class T>
  [[nodiscard]] T as(const char* expected) const {
    if (T converted; nb::try_cast(given, converted)) return converted;
    const std::string shown = nb::repr(given).c_str();
    throw nb::type_error(detail::format("{} must be {}, not {}", keyword, expected, shown).c_str());
  }

  void operator()(bool& to) const { to = as<bool>("True or False"); }
  void operator()(double& to) const { to = as<double>("a number"); }
  void operator()(std::size_t& to) const { to = as<std::size_t>("a positive integer"); }
  void operator()(seconds& to) const { to = seconds{as<double>("a number of seconds")}; }
  void operator()(nanoseconds& to) const { to = nanoseconds{as<double>("a number of ns")}; }
  void operator()(flush_mode& to) const {
    to = enum_named<flush_mode>(keyword, as<std::string>("a string"));
  }
  void operator()(std::vector<std::string>& to) const {
    to = nb::isinstance<nb::str>(given) ? std::vector{as<std::string>("a name")}
                                        : as<std::vector<std::string>>("a name or a list of names");
  }
  void operator()(std::map<std::string, double>& to) const {
    to = as<std::map<std::string, double>>("a dictionary from names to numbers");
  }
  void operator()(std::function<bool(const sampling_progress&)>& to) const {
    to = [rule = callback{as<nb::callable>("a function"), describe}](const sampling_progress& p) {
      return rule.with_gil([&](const nb::callable& function) {
        progress shown{{p.samples_ns, p.samples_ns + p.count},
                       p.estimate.count(),
                       p.half_width.count(),
                       p.elapsed.count()};
        bool stop = false;
        run_users_code([&] { stop = static_cast<bool>(nb::bool_{function(std::move(shown))}); });
        return stop;
      });
    };
  }
  template <class T>
  void operator()(std::optional<T>& to) const {
    (*this)(to.emplace());
  }
};

}  // namespace

void bind_progress(nb::module_& module) {
  nb::class_<progress>{module, "Progress", "What `stop_when` is shown after each sample."}
      .def_ro("samples_ns", &progress::samples_ns)
      .def_ro("estimate_ns", &progress::estimate_ns)
      .def_ro("half_width_ns", &progress::half_width_ns)
      .def_ro("elapsed_s", &progress::elapsed_s);
}

settings to_settings(const nb::dict& keywords, const nb::callable& describe) {
  settings config;
  std::set<std::string> known;
  detail::each_setting([&](auto member, const detail::setting& s) {
    known.insert(s.name);
    if (!keywords.contains(s.name)) return;
    const nb::object given = keywords[s.name];
    if (!given.is_none()) converter{s.name, given, describe}(config.*member);
  });
  for (const auto& keyword : keywords) {
    const auto name = nb::cast<std::string>(keyword.first);
    if (known.count(name) != 0) continue;
    throw nb::type_error(("unexpected keyword argument '" + name + "'").c_str());
  }
  return config;
}

}  // namespace bench::python
