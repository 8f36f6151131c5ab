#include "benchctl/commands.hpp"

#include "benchctl/compare_output.hpp"
#include "benchctl/dashboards.hpp"
#include "benchctl/merge.hpp"
#include "benchctl/nvbench.hpp"
#include "benchctl/winning_time.hpp"
#include "io/destination.hpp"
#include "io/files.hpp"
#include "io/json.hpp"
#include "io/text.hpp"
#include "model/rates.hpp"
#include "render/page.hpp"
#include "render/render.hpp"

#include <bench/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <iostream>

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

[[noreturn]] void refuse_unmatched(const comparison_view& view) {
  std::string message = view.before.name + " and " + view.after.name +
                        " have nothing in common: no result matches by benchmark, axes, backend "
                        "and device model";
  for (const named_document* file : {&view.before, &view.after}) {
    if (file->content.results.empty()) message += "; " + file->name + " holds no results";
  }
  for (const warning& w : view.outcome.warnings) {
    if (w.code == "device") message += "; " + w.message;
  }
  throw usage_error{message};
}

/// Gives a dashboard each race's winning time, in place of the rough times of its losers.
void replace_beaten(document& doc) {
  add_winning_times(doc);
  const auto beaten = std::remove_if(doc.results.begin(), doc.results.end(), is_beaten);
  const auto count = static_cast<std::size_t>(doc.results.end() - beaten);
  if (count > 0) tell("left out, as beaten in a race: " + count_of(count, "result"));
  doc.results.erase(beaten, doc.results.end());
}

}  // namespace

std::vector<named_document> load_inputs(const std::vector<std::string>& paths) {
  std::vector<named_document> files;
  files.reserve(paths.size());
  for (const auto& path : paths) files.push_back(load_input(path));
  return files;
}

void check_output(const std::string& path, const std::vector<std::string>& inputs) {
  if (path == "-") return;
  check_writable(path);
  for (const auto& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, input, absent)) {
      throw usage_error{"cannot write '" + path + "': it is also an input"};
    }
  }
}

bool is_same_output(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return false;
  if (a == b || a == "-" || b == "-") return a == b;
  const destination first{a};
  return first.replaceable() && std::filesystem::weakly_canonical(first.path()) ==
                                    std::filesystem::weakly_canonical(destination{b}.path());
}

void write_output(const std::string& path, const std::string& text) {
  if (path != "-") return write_file(path, text);
  if (!(std::cout << text << std::flush)) throw error{"cannot write to standard output"};
}

void tell(const std::string& message) { std::cerr << "benchctl: " << printable(message) << '\n'; }

void gate_command::check_options() const {
  if (!std::isfinite(options.threshold_percent) || options.threshold_percent < 0) {
    throw usage_error{"--threshold must be a percentage from 0 up"};
  }
  for (const auto& output : {markdown, json}) {
    if (!output.empty()) check_output(output, {before, after});
  }
  if (is_same_output(json, markdown)) throw usage_error{"--json and --md name the same output"};
}

int gate_command::report(const comparison_view& view) const {
  const comparison& outcome = view.outcome;
  if (!outcome.matched) refuse_unmatched(view);
  const auto untimed = [](const compared_pair& p) { return p.verdict == verdict::untimed; };
  if (std::all_of(outcome.pairs.begin(), outcome.pairs.end(), untimed)) {
    throw usage_error{"neither " + before + " nor " + after + " holds a time to compare"};
  }

  if (!markdown.empty()) write_output(markdown, comparison_markdown(view));
  if (!json.empty()) write_output(json, comparison_json(view));
  if (markdown != "-" && json != "-") write_output("-", comparison_table(view));
  return outcome.regressed || (outcome.inconclusive && options.fail_on_unclear) ? 1 : 0;
}

int compare_command::run() const {
  check_options();
  named_document first = load_input(before);
  named_document second = load_input(after);
  choose_time(first.content, time);
  choose_time(second.content, time);
  add_winning_times(first.content, second.content);
  return report({first, second, options, compare(first, second, options)});
}

int merge_command::run() const {
  check_output(output, {});  // the output holds all of an input that it replaces
  const merged_document merged = merge(load_inputs(inputs));
  write_output(output, render_json(merged.content));
  for (const auto& message : merged.warnings) tell("warning: " + message);
  for (const auto& gap : merged.gaps) tell("the merged file is incomplete: " + gap);
  return merged.gaps.empty() ? 0 : 1;
}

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
  if (!left_out.empty()) tell("left out, for want of a time: " + name_some(left_out));
  if (!doc.run.complete) tell("warning: " + input + " is an incomplete run");
  return 0;
}

}  // namespace bench::detail
