#include "benchctl/report/neighbours.hpp"

#include <map>
#include <utility>

namespace bench::detail {
namespace {

using run_pair = std::pair<std::size_t, std::size_t>;
using observation_pair = std::pair<const observation*, const observation*>;

/// Successive times of the results that are not judged, by the two runs that they come from.
std::map<run_pair, std::vector<observation_pair>> successive_times(
    const std::vector<track_analysis>& tracks) {
  std::map<run_pair, std::vector<observation_pair>> groups;
  for (const track_analysis& a : tracks) {
    if (a.judged || a.track->replaced) continue;
    const observation* before = nullptr;
    for (const observation& after : a.track->points) {
      if (!after.time) continue;
      if (before != nullptr && before->whole && after.whole) {
        groups[{before->run, after.run}].emplace_back(before, &after);
      }
      before = &after;
    }
  }
  return groups;
}

}  // namespace

neighbour_steps compare_neighbours(const timeline& history,
                                   const std::vector<track_analysis>& tracks) {
  neighbour_steps found;
  found.differences.resize(history.runs.size());
  for (const auto& [runs, pairs] : successive_times(tracks)) {
    // Only the results in question are compared, so the work is linear however the runs overlap.
    named_document before = history.runs[runs.first];
    named_document after = history.runs[runs.second];
    for (const auto& [earlier, later] : pairs) {
      before.content.results.push_back(*earlier->whole);
      after.content.results.push_back(*later->whole);
    }
    const comparison compared = compare(before, after);
    auto& differences = found.differences[runs.second];
    differences.insert(differences.end(), compared.warnings.begin(), compared.warnings.end());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const compared_pair& pair = compared.pairs[i];
      if (!pair.ratio || pair.before != &before.content.results[i]) continue;
      neighbour_step& step = found.steps[pairs[i].second] = {*pair.ratio};
      if (before.source == after.source) step.verdict = pair.verdict;
    }
  }
  return found;
}

}  // namespace bench::detail
