#include "benchctl/report/history.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>

namespace bench::detail {
namespace {

using track = std::vector<history_point>;

/// The last point that has a time, the newest point aside; or null.
const history_point* baseline_of(const track& points) {
  const auto timed = std::find_if(points.rbegin() + 1, points.rend(),
                                  [](const history_point& p) { return p.measured->time_ns; });
  return timed == points.rend() ? nullptr : &*timed;
}

using tracks_by_key = std::unordered_map<std::string, std::vector<std::size_t>>;

/// Adds each of a run's results to its track, and says which that is. Cards of one model share a
/// key, so tracks go first to results on the same ordinal, as in `compare`.
std::unordered_map<const result*, std::size_t> extend(std::vector<track>& tracks,
                                                      tracks_by_key& known, const document& doc,
                                                      std::size_t run) {
  std::unordered_map<const result*, std::size_t> track_of;
  for (const bool same_ordinal : {true, false}) {
    for (const result& r : doc.results) {
      if (track_of.count(&r) > 0) continue;
      auto& candidates = known[match_key(r, doc)];
      auto chosen = std::find_if(candidates.begin(), candidates.end(), [&](std::size_t i) {
        const history_point& last = tracks[i].back();
        return last.run < run && (!same_ordinal || last.measured->device == r.device);
      });
      if (chosen == candidates.end()) {
        if (same_ordinal) continue;
        chosen = candidates.insert(chosen, tracks.size());
        tracks.emplace_back();
      }
      tracks[*chosen].push_back({run, &r});
      track_of[&r] = *chosen;
    }
  }
  return track_of;
}

}  // namespace

history trace_history(const std::vector<named_document>& runs) {
  history found;
  tracks_by_key known;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const auto track_of = extend(found.tracks, known, runs[run].content, run);
    std::set<std::size_t> baseline_runs;
    for (const auto& [r, index] : track_of) {
      if (const auto* baseline = baseline_of(found.tracks[index]))
        baseline_runs.insert(baseline->run);
    }

    auto& differences = found.differences.emplace_back();
    for (const std::size_t earlier : baseline_runs) {
      const comparison compared = compare(runs[earlier], runs[run]);
      differences.insert(differences.end(), compared.warnings.begin(), compared.warnings.end());
      for (const compared_pair& pair : compared.pairs) {
        if (!pair.after) continue;
        track& points = found.tracks[track_of.at(pair.after)];
        const history_point* baseline = baseline_of(points);
        if (!baseline || baseline->measured != pair.before) continue;
        points.back().ratio = pair.ratio;
        if (!pair.ratio || runs[earlier].source == runs[run].source) {
          points.back().verdict = pair.verdict;
        }
      }
    }
  }
  return found;
}

}  // namespace bench::detail
