#include "benchctl/report/report.hpp"

#include "benchctl/commands.hpp"
#include "benchctl/report/neighbours.hpp"
#include "io/json.hpp"
#include "io/json_out.hpp"
#include "model/format.hpp"
#include "model/units.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

namespace bench::detail {
namespace {

constexpr char page_bytes[] = {
#include "page.inc"
};

/// Each timed point as [run, time, low end, high end]. A year has many, so no tree is built.
std::string points_json(const track_analysis& a) {
  std::string text;
  for (const observation& o : a.track->points) {
    if (!o.time) continue;
    text += format("{}[{},{}", text.empty() ? "" : ",", o.run, a.ns_of(o));
    const bool has_interval = a.figure == figure::estimate && o.time->ci_low && o.time->ci_high;
    text += has_interval ? format(",{},{}]", *o.time->ci_low, *o.time->ci_high) : "]";
  }
  return '[' + text + ']';
}

json_out change_json(const track_analysis& a, std::size_t index) {
  const change& c = a.trend.changes[index];
  return {{"run", c.run},
          {"verdict", c.ratio() > 1 ? "slower" : "faster"},
          {"ratio", {{"estimate", c.ratio()}}},
          {"before_ns", c.before_ns},
          {"until", c.kind == change_kind::drift ? json_out(c.last_run) : json_out{}},
          {"coincides", describe(a.coincidences[index])}};
}

/// What happened to a result, oldest first.
json_out steps_json(const track_analysis& a, const neighbour_steps& neighbours) {
  auto steps = json_out::array();
  for (std::size_t i = 0; i < a.trend.changes.size(); ++i) steps.push_back(change_json(a, i));
  double before_ns = 0;
  for (const observation& o : a.track->points) {
    if (const auto found = neighbours.steps.find(&o); found != neighbours.steps.end()) {
      const auto& [ratio, verdict] = found->second;
      steps.push_back({{"run", o.run}, {"ratio", interval_json(ratio)}, {"before_ns", before_ns}});
      if (verdict) steps.back()["verdict"] = std::string{name_of(*verdict)};
    }
    if (o.time) before_ns = a.ns_of(o);
  }
  if (a.lost) steps.push_back({{"run", a.track->points.back().run}, {"verdict", "lost"}});
  return steps;
}

/// Where a result stands now, in the form of a step.
json_out standing_json(const track_analysis& a, const json_out& steps) {
  if (a.trend.slower_since && !a.lost) {
    json_out slower = change_json(a, *a.trend.slower_since);
    slower["ratio"]["estimate"] = a.slower_by();
    return slower;
  }
  if (steps.empty()) return json_out::object();
  const json_out& last = steps.back();
  if (a.judged && !a.lost) {
    // A speed-up that only undoes a slowdown is no news.
    const auto& changes = a.trend.changes;
    const double best_ns =
        std::min_element(changes.begin(), changes.end(), [](const change& x, const change& y) {
          return x.before_ns < y.before_ns;
        })->before_ns;
    const double gain_percent = 100 * ((best_ns / changes.back().after_ns) - 1);
    return gain_percent > default_history_threshold_percent ? last : json_out::object();
  }
  return last["run"] == a.track->points.back().run ? last : json_out::object();
}

std::string history_json(const track_analysis& a, const neighbour_steps& neighbours) {
  std::vector<std::string> fit;
  for (const series_point& p : a.trend.fit) {
    fit.push_back(format("[{},{}]", p.run, round_figure(p.ns)));
  }
  const json_out steps = steps_json(a, neighbours);
  return format(R"({{"by_mean":{},"points":{},"fit":[{}],"steps":{},"standing":{}}})",
                a.figure == figure::mean, points_json(a), fmt::join(fit, ","), dump(steps),
                dump(standing_json(a, steps)));
}

/// `file` is the run's result file, with only the results that no later run holds. The nth of
/// `histories` belongs to its nth result.
std::string run_json(const timeline& history, std::size_t run,
                     const std::vector<const track_analysis*>& ending,
                     const neighbour_steps& neighbours) {
  const named_document& file = history.runs[run];
  document latest = file.content;
  std::vector<std::string> histories;
  for (const track_analysis* a : ending) {
    latest.results.push_back(a->track->newest());
    histories.push_back(history_json(*a, neighbours));
  }
  auto differences = json_out::array();
  for (const warning& w : neighbours.differences[run]) {
    // The page tells of these by itself, for a single run too.
    if (w.code != "incomplete" && w.code != "warned") differences.push_back(w.message);
  }
  return format(R"({{"name":{},"nvbench":{},"differences":{},"histories":[{}],"file":{}}})",
                dump(file.name), file.source == harness::nvbench, dump(differences),
                fmt::join(histories, ","), render_json(latest));
}

/// Without a '<', nothing in JSON can end the script element that holds it.
void append_inert(std::string& page, std::string_view json) {
  for (const char c : json) {
    if (c == '<') {
      page += "\\u003c";
    } else {
      page += c;
    }
  }
}

std::string render_report(const timeline& history) {
  const std::vector<track_analysis> tracks = analyze(history);
  const neighbour_steps neighbours = compare_neighbours(history, tracks);
  std::vector<std::vector<const track_analysis*>> ending(history.runs.size());
  for (const track_analysis& a : tracks) ending[a.track->points.back().run].push_back(&a);

  const std::string_view blank{page_bytes, sizeof page_bytes};
  constexpr std::string_view opening = R"(<script id="runs" type="application/json">[)";
  const std::size_t slot = blank.find(opening) + opening.size();
  std::string page{blank.substr(0, slot)};
  for (std::size_t run = 0; run < history.runs.size(); ++run) {
    if (run > 0) page += ',';
    append_inert(page, run_json(history, run, ending[run], neighbours));
  }
  page += blank.substr(slot);
  return page;
}

}  // namespace

int report_command::run() const {
  write_output(output, render_report(load_timeline(inputs, output)));
  return 0;
}

}  // namespace bench::detail
