#include "benchctl/commands.hpp"
#include "benchctl/export/dashboards.hpp"
#include "benchctl/input/input.hpp"
#include "benchctl/output.hpp"
#include "benchctl/verdict/winning_time.hpp"
#include "io/text.hpp"
#include "model/rates.hpp"
#include "render/page.hpp"
#include "render/render.hpp"

#include <bench/error.hpp>

#include <algorithm>
#include <array>

namespace bench::detail {
namespace {

struct exporter {
  const char* format;
  std::string (*render)(const document&);
  bool keeps_untimed;
  bool tracked = true;  ///< its reader follows each result from run to run
};

constexpr std::array<exporter, 4> exporters{{{"gbench", render_gbench, false},
                                             {"nvbench", render_nvbench, true},
                                             {"bencher", render_bencher, false},
                                             {"csv", render_csv, true, false}}};

/// Gives a dashboard each race's winning time, in place of the rough times of its losers.
void replace_beaten(document& doc) {
  add_winning_times(doc, tuning_axes_of(doc));
  const auto beaten = std::remove_if(doc.results.begin(), doc.results.end(), is_beaten);
  const auto count = static_cast<std::size_t>(doc.results.end() - beaten);
  if (count > 0) print_error("left out, as beaten in a race: " + count_of(count, "result"));
  doc.results.erase(beaten, doc.results.end());
}

}  // namespace

std::vector<std::string> export_command::formats() {
  std::vector<std::string> names;
  names.reserve(exporters.size());
  for (const exporter& e : exporters) names.emplace_back(e.format);
  return names;
}

int export_command::run() const {
  const auto* chosen = std::find_if(exporters.begin(), exporters.end(),
                                    [&](const exporter& e) { return e.format == format; });
  if (chosen == exporters.end()) throw usage_error{"no such format: " + format};
  check_output(output, {input});
  document doc = load_input(input).content;
  if (chosen->tracked) replace_beaten(doc);
  write_output(output, chosen->render(doc));

  std::vector<std::string> left_out;
  for (const result& r : doc.results) {
    if (time_of(r) == nullptr && !chosen->keeps_untimed) left_out.push_back(r.id);
  }
  if (!left_out.empty()) print_error("left out, for want of a time: " + name_some(left_out));
  if (!doc.run.complete) print_error("warning: " + input + " is an incomplete run");
  return 0;
}

}  // namespace bench::detail
