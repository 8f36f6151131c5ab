#include "bindings.hpp"

#include "io/json.hpp"
#include "model/rates.hpp"
#include "model/units.hpp"
#include "platform/machine.hpp"
#include "render/render.hpp"

#include <bench/error.hpp>
#include <bench/measure.hpp>

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace bench::python {
namespace {

using namespace detail;
using lines = const std::vector<std::string>&;

document to_document(lines results, const std::string& devices) {
  document doc;
  doc.run.complete = true;
  doc.devices = parse_devices(devices);
  for (const std::string& line : results) doc.results.push_back(parse_result(line));
  return doc;
}

void save(const nb::bytes& path, lines results) {
  const std::string name{path.c_str(), path.size()};
  try {
    const nb::gil_scoped_release released;
    write_results(name, to_document(results, "[]").results);
  } catch (const usage_error&) {
    throw;
  } catch (const error& e) {
    PyErr_SetString(PyExc_OSError, e.what());
    throw nb::python_error{};
  }
}

}  // namespace

json_results to_json(const std::vector<result>& results) {
  std::vector<device_info> used;
  if (!results.empty() && results.front().device) {
    const std::vector<device_info> all = this_machine().devices();
    // A result that came from another rank may name a device that this one does not have.
    if (const device_info* found = device_of(results.front(), all)) used.push_back(*found);
  }
  json_results json{{}, to_line(used)};
  for (const result& r : results) json.first.push_back(to_line(r, used));
  return json;
}

void bind_results(nb::module_& module) {
  module.def("table", [](lines results, const std::string& devices) {
    return render_table(to_document(results, devices));
  });
  module.def("markdown", [](lines results, const std::string& devices) {
    return render_markdown(to_document(results, devices));
  });
  module.def("format_time", format_time);
  module.def("save", save);
}

}  // namespace bench::python
