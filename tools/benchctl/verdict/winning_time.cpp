#include "benchctl/verdict/winning_time.hpp"

#include "model/containers.hpp"
#include "model/identity.hpp"

#include <algorithm>
#include <iterator>

namespace bench::detail {
namespace {

constexpr const char* whichever_won = "(best)";

bool is_open(const axis_value& axis) {
  return axis.value.type() == value::kind::text && axis.value.text() == whichever_won;
}

result winning_time_of(const placing& winner) {
  result r = *winner.measured;
  const auto tuned = mapped(winner.choice, &axis_value::name);
  for (axis_value& axis : r.axes) {
    if (contains(tuned, axis.name)) axis.value = whichever_won;
  }
  r.id = result_id(r);
  r.speedup.reset();
  return r;
}

}  // namespace

void add_winning_times(document& doc, const axes_by_benchmark& tuning) {
  std::vector<result> added;
  for (const contest& c : rank_contests(doc, tuning)) {
    if (const placing* winner = c.winner()) added.push_back(winning_time_of(*winner));
  }
  std::move(added.begin(), added.end(), std::back_inserter(doc.results));
}

axes_by_benchmark add_winning_times(document& before, document& after) {
  axes_by_benchmark raced = tuning_axes_of(after, {}, tuning_axes_of(before));
  for (document* doc : {&before, &after}) add_winning_times(*doc, raced);
  return raced;
}

void remove_winning_times(document& doc) { remove_where(doc.results, is_winning_time); }

bool is_winning_time(const result& r) { return std::any_of(r.axes.begin(), r.axes.end(), is_open); }

bool competes_for(const result& r, const result& winning_time) {
  const auto& axes = winning_time.axes;
  const auto fits = [](const axis_value& own, const axis_value& wanted) {
    return own.name == wanted.name && (is_open(wanted) || own.value == wanted.value);
  };
  return r.benchmark == winning_time.benchmark && r.backend == winning_time.backend &&
         r.device == winning_time.device && !is_winning_time(r) &&
         std::equal(r.axes.begin(), r.axes.end(), axes.begin(), axes.end(), fits);
}

}  // namespace bench::detail
