#include "benchctl/ab/experiment.hpp"

#include "benchctl/verdict/winning_time.hpp"
#include "model/failure.hpp"
#include "model/format.hpp"
#include "model/identity.hpp"
#include "run/passes.hpp"

#include <bench/error.hpp>

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace bench::detail {
namespace {

/// The default budget is the longer of a fixed time and this many rounds of the whole suite. The
/// start of CUDA is not counted in a round, because it varies too much to scale a budget by.
constexpr seconds shortest_default_budget{14};
constexpr double default_budget_rounds = 12;

constexpr std::size_t most_rounds = 1000;

/// A result is given up when one side has not timed it in this many rounds.
constexpr std::size_t most_misses = 3;

using results_by_id = std::unordered_map<std::string_view, const result*>;

results_by_id index_by_id(const std::optional<document>& doc) {
  results_by_id index;
  if (!doc) return index;
  for (const result& r : doc->results) index.emplace(r.id, &r);
  return index;
}

const result* find(const results_by_id& index, const std::string& id) {
  const auto found = index.find(id);
  return found == index.end() ? nullptr : found->second;
}

double log_ratio(const result& before, const result& after) {
  return std::log(after.time_ns->estimate / before.time_ns->estimate);
}

}  // namespace

std::string case_of(const result& r) {
  // Cut from the id, because a file need not spell an axis's value as its program does.
  const std::size_t suffix = result_id(r).size() - case_name(r.benchmark, case_axes(r)).size();
  return r.id.substr(0, r.id.size() - std::min(suffix, r.id.size()));
}

std::string filter_for_cases(const std::vector<std::string>& cases) {
  // std::regex recurses on each character of a name, and allows 100,000 states in all.
  constexpr std::size_t longest_name = 1000;
  constexpr std::size_t longest_filter = 50'000;
  constexpr std::string_view special = R"(\^$.|?*+()[]{})";
  std::string choices;
  for (const std::string& name : cases) {
    if (name.size() > longest_name || choices.size() > longest_filter) return {};
    if (!choices.empty()) choices += '|';
    for (const char c : name) {
      if (special.find(c) != std::string_view::npos) choices += '\\';
      choices += c;
    }
  }
  return "^(?:" + choices + ")$";
}

experiment::experiment(std::array<std::string, 2> names, compare_options options,
                       std::optional<seconds> budget)
    : sides_{{{std::move(names[old_side])}, {std::move(names[new_side])}}},
      options_{options},
      budget_{budget} {}

const result& experiment::total(const tracked_result& t, std::size_t side) const {
  return sides_.at(side).content.results[t.index.at(side)];
}

std::size_t experiment::open_count() const {
  return static_cast<std::size_t>(std::count_if(tracked_.begin(), tracked_.end(),
                                                [](const tracked_result& t) { return t.open; }));
}

void experiment::run(process_source& source) {
  begin(*run_round(source, std::nullopt));
  seconds round_time = source.elapsed();
  const seconds startup{sides_[old_side].content.run.cuda_startup_s.value_or(0) +
                        sides_[new_side].content.run.cuda_startup_s.value_or(0)};
  const seconds budget = budget_.value_or(
      std::max(shortest_default_budget, default_budget_rounds * (round_time - startup)));
  effort_.budget_s = budget.count();

  for (seconds previous_time = round_time;;) {
    const seconds now = source.elapsed();
    effort_.wall_s = now.count();
    // The quicker of the last two rounds predicts the next, so that one slow start ends nothing.
    const double room = (budget - now) / std::min(round_time, previous_time);
    const auto rounds_left = static_cast<std::size_t>(
        std::clamp(room, 0.0, static_cast<double>(most_rounds - effort_.rounds)));
    examine_open(rounds_left);
    if (open_count() == 0) return;

    // The default budget gives way to the rounds without which little could be said.
    const bool required = !budget_ && effort_.rounds < least_rounds;
    if (!required && rounds_left == 0) break;
    auto round = run_round(source, required ? std::nullopt : std::optional{budget});
    if (!round) break;
    add_round(std::move(*round));
    previous_time = std::exchange(round_time, source.elapsed() - now);
  }
  effort_.wall_s = source.elapsed().count();
  effort_.out_of_budget = true;
}

/// An open winning time needs its whole race again, since any entrant may win the next.
std::vector<std::string> experiment::open_cases() const {
  std::set<std::string> cases;
  for (const tracked_result& t : tracked_) {
    if (!t.open) continue;
    for (const std::size_t side : {old_side, new_side}) {
      const result& open = total(t, side);
      if (!is_winning_time(open)) {
        cases.insert(case_of(open));
        continue;
      }
      for (const result& r : sides_.at(side).content.results) {
        if (competes_for(r, open)) cases.insert(case_of(r));
      }
    }
  }
  return {cases.begin(), cases.end()};
}

/// Returns nothing if the deadline came first.
std::optional<experiment::round_outcome> experiment::run_round(process_source& source,
                                                               std::optional<seconds> deadline) {
  process_request request{old_side, {}, deadline, effort_.rounds + 1, open_count()};
  const bool all_open = std::all_of(sides_.begin(), sides_.end(), [&](const named_document& side) {
    return side.content.results.size() == request.undecided;
  });
  if (filtering_ && !all_open) request.cases = open_cases();

  // The order is OLD NEW, NEW OLD, OLD NEW and so on, which cancels a steady drift and any
  // advantage of going first.
  round_outcome round;
  for (const std::size_t turn : {effort_.rounds, effort_.rounds + 1}) {
    request.side = turn % 2;
    const process_outcome& outcome = round.at(request.side) = source.run(request);
    if (outcome.overran) return std::nullopt;
    if (outcome.failure.empty()) continue;
    const std::string message = sides_.at(request.side).name + ' ' + outcome.failure;
    if (effort_.rounds == 0 && !outcome.results) throw error{message};
    warnings_.push_back({"process", format("in round {}, {}", request.round, message)});
  }
  ++effort_.rounds;
  return round;
}

void experiment::begin(round_outcome first) {
  document& before = sides_[old_side].content = std::move(*first[old_side].results);
  document& after = sides_[new_side].content = std::move(*first[new_side].results);
  raced_ = add_winning_times(before, after);
  for (const compared_pair& pair : pair_up(before, after)) {
    if (!has_time(pair.before) || !has_time(pair.after)) continue;
    tracked_result& t = tracked_.emplace_back();
    t.index = {static_cast<std::size_t>(pair.before - before.results.data()),
               static_cast<std::size_t>(pair.after - after.results.data())};
    t.rounds = {log_ratio(*pair.before, *pair.after)};
  }
}

void experiment::add_round(round_outcome round) {
  for (process_outcome& process : round) {
    if (process.results) add_winning_times(*process.results, raced_);
  }
  const std::array<results_by_id, 2> index{index_by_id(round[old_side].results),
                                           index_by_id(round[new_side].results)};
  for (tracked_result& t : tracked_) {
    if (!t.open) continue;
    const std::array<const result*, 2> got{find(index[old_side], total(t, old_side).id),
                                           find(index[new_side], total(t, new_side).id)};
    if (has_time(got[old_side]) && has_time(got[new_side])) {
      t.rounds.push_back(log_ratio(*got[old_side], *got[new_side]));
      for (const std::size_t side : {old_side, new_side}) {
        add_pass(sides_.at(side).content.results[t.index.at(side)], *got.at(side));
      }
      continue;
    }
    if (was_beaten(got[old_side]) || was_beaten(got[new_side])) {
      t.beaten = true;
      t.open = false;
      continue;
    }
    // A round in which both fail says nothing against NEW.
    const std::size_t side = has_time(got[old_side]) ? new_side : old_side;
    miss(t, side, got.at(side), round.at(side).failure);
  }
  for (const std::size_t side : {old_side, new_side}) {
    document& doc = sides_.at(side).content;
    std::vector<result*> all;
    for (result& r : doc.results) {
      all.push_back(&r);
      doc.run.repeat = std::max(doc.run.repeat, passes_of(r));
    }
    update_speedups(all);
  }
}

/// A case that NEW fails is lost at once, as under `--repeat`. One that is merely absent may be so
/// because of the filter or of the machine, and is tried again.
void experiment::miss(tracked_result& t, std::size_t side, const result* got,
                      const std::string& failure) {
  if (got == nullptr) filtering_ = false;
  const bool failed_in_new = side == new_side && got != nullptr;
  if (++t.misses.at(side) < most_misses && !failed_in_new) return;
  t.open = false;
  result& r = sides_.at(side).content.results[t.index.at(side)];
  if (side == old_side) {
    warnings_.push_back({"process", format("{} gave no time for {} in {} rounds", sides_[side].name,
                                           r.id, most_misses)});
    return;
  }
  const std::string cause = got != nullptr
                                ? got->message.value_or("it gave no time")
                                : "the program " + (failure.empty() ? "left it out" : failure);
  reject(r, {status::failed, got != nullptr ? got->cause : std::nullopt,
             format("in round {}: {}", effort_.rounds, cause)});
}

void experiment::examine_open(std::size_t rounds_left) {
  for (tracked_result& t : tracked_) {
    if (!t.open) continue;
    const result& before = total(t, old_side);
    const result& after = total(t, new_side);
    const test_design design{options_.threshold_percent,
                             tracked_.size(),
                             rounds_left,
                             std::hypot(noise_floor(before), noise_floor(after)),
                             std::hypot(usual_noise(before), usual_noise(after)),
                             std::max(mode_gap(before, 1), mode_gap(after, 1))};
    t.found = examine(t.rounds, design);
    t.open = !t.found.settled;
  }
}

comparison experiment::outcome() const {
  comparison c = compare(sides_[old_side], sides_[new_side], options_);
  std::unordered_map<const result*, const tracked_result*> tracked;
  for (const tracked_result& t : tracked_) tracked.emplace(&total(t, new_side), &t);
  for (compared_pair& pair : c.pairs) {
    if (!pair.ratio) continue;
    const tracked_result& t = *tracked.at(pair.after);
    if (t.beaten) {
      pair = {pair.before, pair.after, std::nullopt, verdict::beaten};
      continue;
    }
    const test_outcome& f = t.found;
    // Where the rounds were too few to test for a change, the verdict of `compare` stands.
    if (!f.settled && !f.change_tested) continue;
    pair.verdict = f.verdict;
    pair.suspect = f.suspect;
    pair.disturbed = f.disturbed;
    pair.ratio = interval{std::exp(f.change), std::exp(f.change - f.half_width),
                          std::exp(f.change + f.half_width)};
    pair.after_ns = pair.before_ns * pair.ratio->estimate;
  }
  c.warnings.insert(c.warnings.end(), warnings_.begin(), warnings_.end());
  summarize(c, options_);
  return c;
}

}  // namespace bench::detail
