#include "contest/claim.hpp"
#include "model/format.hpp"
#include "model/grouping.hpp"
#include "model/names.hpp"
#include "model/peaks.hpp"
#include "model/rates.hpp"
#include "render/sections.hpp"

namespace bench::detail {
namespace {

note findings_of(const result& r) {
  note n{r.id};
  if (r.limit) {
    n.text += format(" is at {:.0f}% of its {} limit", 100 * r.limit->share, name_of(r.limit->by));
  }
  for (const finding& f : r.findings) {
    n.details.push_back(format("{}{}: {}.", f.code,
                               f.kernel.empty() ? "" : " in " + short_name(f.kernel), f.evidence));
    n.details.push_back("  " + f.remedy);
  }
  return n;
}

}  // namespace

section finding_section(const document& doc) {
  section s;
  std::vector<std::string> clean;
  for (const result& r : doc.results) {
    if (is_beaten(r)) continue;
    if (!r.findings.empty()) {
      s.notes.push_back(findings_of(r));
    } else if (r.explained) {
      clean.push_back(r.id);
    }
  }
  if (!clean.empty()) {
    s.notes.push_back({"None of the usual flaws was found in:", {name_some(clean)}});
  }
  if (!s.notes.empty()) s.title = "Findings, gravest first";
  return s;
}

std::vector<note> limit_notes(const document& doc) {
  grouping<std::vector<std::string>> ids_by_text;
  for (const result& r : doc.results) {
    const device_info* gpu = device_of(r, doc.devices);
    if (beats_limit(r)) {
      ids_by_text
          ["Over 100% of the limit: check the declared work, and that s.flops names its kind."]
              .push_back(r.id);
    } else if (!r.limit && declares_work(r) && r.work.flops > 0 && r.work.arithmetic &&
               gpu != nullptr && !arithmetic_peak(r, *gpu)) {
      ids_by_text[format(
                      "No limit: this GPU's {0} peak is not known. Give it with --peaks {0}=RATE.",
                      name_of(*r.work.arithmetic))]
          .push_back(r.id);
    }
  }
  std::vector<note> notes;
  for (const auto& [text, ids] : ids_by_text) notes.push_back({text, {name_some(ids)}});
  return notes;
}

}  // namespace bench::detail
