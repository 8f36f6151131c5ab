#include "cli/selection.hpp"
#include "compat/adapter.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/containers.hpp"
#include "model/format.hpp"
#include "run/runner.hpp"

#include <unordered_map>

namespace bench::detail {
namespace {

std::string list_values(const value_sequence& values) {
  constexpr std::size_t most = 40;
  std::string text = values.at(0).text();
  for (std::size_t i = 1; i < values.size; ++i) {
    if (i == most) {
      return format("{}, ... {} ({} values)", text, values.at(values.size - 1).text(), values.size);
    }
    text += ", " + values.at(i).text();
  }
  return text;
}

std::string list_axes(const plan_entry& e) {
  const auto& axes = e.benchmark->axes;
  std::string text;
  for (const auto& group : e.benchmark->dimensions()) {
    for (const std::size_t i : group) {
      text += format("    {}: {}", axes[i].name, list_values(e.axes[i]));
      if (i != group.front()) text += format("  (zipped with {})", axes[group.front()].name);
      text += '\n';
    }
  }
  return text;
}

}  // namespace

std::string render_listing(const plan& selected, const registry& registered, bool by_case) {
  std::unordered_map<const definition*, std::size_t> index;
  for (const auto& d : registered.benchmarks) index.emplace(&d, index.size());

  std::string text;
  for (std::size_t first = 0, end = 0; first < selected.size(); first = end) {
    const plan_entry& e = selected.entry(first);
    std::string body = by_case ? "" : list_axes(e);
    for (; end < selected.size() && &selected.entry(end) == &e; ++end) {
      if (by_case) body += "    " + selected.name(end) + '\n';
    }
    text += format("[{}] {}  ({}{})\n{}", index[e.benchmark], e.benchmark->name,
                   e.benchmark->cpu ? "cpu, " : "", count_of(end - first, "case"), body);
  }
  return text + count_of(selected.size(), "case") + " in all\n";
}

std::string render_json_listing(const plan& selected) {
  std::string text = R"({"format": "libbench-list", "format_version": 1, "cases": [)";
  for (std::size_t i = 0; i < selected.size(); ++i) {
    const auto backends = mapped(selected.entry(i).backends, &backend::name);
    const job j = selected.make_job(i, std::nullopt, {});
    text += i == 0 ? "\n" : ",\n";
    text += format(R"({{"name":{},"benchmark":{},"axes":{},"backends":[{}]}})",
                   json_string(selected.name(i)), json_string(j.benchmark), to_line(j.axes),
                   fmt::join(mapped(backends, json_string), ","));
  }
  return text + "\n]}\n";
}

std::optional<std::string> nvbench_listing(const options& o, const registry& registered,
                                           machine& m) {
  if (o.list_benchmarks && o.list_devices) {
    throw usage_error{"--jsonlist-benches and --jsonlist-devices each print a document: give one"};
  }
  if (o.list_benchmarks) return render_nvbench_benchmarks(registered, this_catalogue().benchmarks);
  if (!o.list_devices) return std::nullopt;
  const runner::session session{this_runner()};
  m.prepare({/*gpu=*/true});
  return render_nvbench_devices(m.devices());
}

}  // namespace bench::detail
