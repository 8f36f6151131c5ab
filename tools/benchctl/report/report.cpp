#include "benchctl/report/report.hpp"

#include "benchctl/commands.hpp"
#include "benchctl/report/history.hpp"
#include "io/json.hpp"
#include "io/json_out.hpp"
#include "model/format.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <string_view>

namespace bench::detail {
namespace {

constexpr char page_bytes[] = {
#include "page.inc"
};

void order_by_start(std::vector<named_document>& runs) {
  const auto undated = [](const named_document& d) { return d.content.run.started.empty(); };
  if (std::any_of(runs.begin(), runs.end(), undated)) return;
  std::stable_sort(runs.begin(), runs.end(), [](const auto& a, const auto& b) {
    return a.content.run.started < b.content.run.started;
  });
}

json_out track_json(const std::vector<history_point>& points) {
  auto list = json_out::array();
  for (const history_point& p : points) {
    json_out& point = list.emplace_back(json_out{{"run", p.run}});
    if (p.measured->time_ns) point["time_ns"] = interval_json(*p.measured->time_ns);
    if (p.ratio) point["ratio"] = interval_json(*p.ratio);
    if (p.verdict) point["verdict"] = std::string{name_of(*p.verdict)};
  }
  return list;
}

/// `file` is the run's result file, less the results that a later run measured again. The nth of
/// `histories` belongs to its nth result.
std::string run_json(const std::vector<named_document>& runs, std::size_t run,
                     const history& traced) {
  document latest{runs[run].content.run, runs[run].content.devices, {}};
  std::vector<std::string> histories;
  for (const auto& points : traced.tracks) {
    if (points.back().run != run) continue;
    latest.results.push_back(*points.back().measured);
    histories.push_back(dump(track_json(points)));
  }
  auto differences = json_out::array();
  for (const warning& w : traced.differences[run]) {
    // The page tells of these by itself, for a single run too.
    if (w.code != "incomplete" && w.code != "warned") differences.push_back(w.message);
  }
  return format(R"({{"name":{},"nvbench":{},"differences":{},"histories":[{}],"file":{}}})",
                dump(runs[run].name), runs[run].source == harness::nvbench, dump(differences),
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

std::string render_report(std::vector<named_document> runs) {
  order_by_start(runs);
  const history traced = trace_history(runs);

  const std::string_view blank{page_bytes, sizeof page_bytes};
  constexpr std::string_view opening = R"(<script id="runs" type="application/json">[)";
  const std::size_t slot = blank.find(opening) + opening.size();
  std::string page{blank.substr(0, slot)};
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (run > 0) page += ',';
    append_inert(page, run_json(runs, run, traced));
  }
  page += blank.substr(slot);
  return page;
}

}  // namespace

int report_command::run() const {
  check_output(output, inputs);
  write_output(output, render_report(load_inputs(inputs)));
  return 0;
}

}  // namespace bench::detail
