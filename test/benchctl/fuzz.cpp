// A libFuzzer target for both readers and for all that is made from what they accept.
// tools/dev fuzz builds and runs it.

#include "benchctl/compare/output.hpp"
#include "benchctl/export/export.hpp"
#include "benchctl/history/changes.hpp"
#include "benchctl/merge/merge.hpp"
#include "io/json.hpp"
#include "render/render.hpp"

#include <bench/error.hpp>

#include <cstddef>
#include <cstdint>
#include <sstream>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace bench::detail;
  named_document file;
  try {
    std::istringstream text{std::string{reinterpret_cast<const char*>(data), size}};
    file = read_input("input", text);
    if (file.source == harness::libbench) merge({file});
  } catch (const bench::usage_error&) {
    return 0;
  }
  const document& doc = file.content;
  std::vector<series_point> series;  // the results' times, as if of one result over many runs
  for (const bench::result& r : doc.results) {
    if (r.time_ns) series.push_back({series.size(), r.time_ns->estimate});
  }
  find_changes(series);
  std::istringstream saved{render_json(doc)};
  read_input("saved", saved);
  for (const auto render : {render_table, render_markdown, render_csv, render_trace, render_gbench,
                            render_bencher, render_nvbench}) {
    render(doc);
  }
  render_best(doc, {"n"});
  const compare_options options;
  const comparison outcome = compare(file, file, options);
  comparison_table({file, file, options, outcome});
  comparison_json({file, file, options, outcome});
  return 0;
}
