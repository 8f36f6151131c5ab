#include "ranks/team.hpp"

#include "model/format.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>
#include <utility>

namespace bench::detail {
namespace {

using kind = letter::kind;

/// A rejection without its message.
struct outcome {
  bench::status status = status::failed;
  std::optional<failure_cause> cause;
  std::size_t collectives = 0;
};

rejection on_rank(int rank, rejection why) {
  why.message = format("rank {}: {}", rank, why.message);
  return why;
}

/// These come from a step that has run to its end, so no other rank is left waiting for it.
bool is_orderly(const rejection& why) {
  return why.status != status::failed || why.cause == failure_cause::check ||
         why.cause == failure_cause::tracing || why.cause == failure_cause::cancelled;
}

}  // namespace

team::team(transport* given) {
  if (given) join(*given);
}

void team::join(transport& carrier) {
  answers_.resize(static_cast<std::size_t>(line_.emplace(carrier).size()));
}

void team::arrive(const std::string& plan, const std::optional<rejection>& own) {
  plan_ = plan;
  if (!line_) return;
  answer ours{{}, plan};
  if (own) ours.failed = on_rank(line_->rank(), *own);
  if (!leads()) {
    send(ours);
    throw must_follow{};
  }
  const std::vector<answer> all = gather(ours);
  for (const answer& theirs : all) {
    if (theirs.failed) throw rejected{*theirs.failed};
  }
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (all[rank].text == plan) continue;
    throw failure{failure_cause::rank,
                  format("the ranks must measure the same, but rank 0 has '{}' and rank {} '{}'",
                         plan, rank, all[rank].text)};
  }
  if (offsets_.empty()) compare_clocks();
}

void team::notice(const std::string& event) {
  if (line_ || !collectives_) return;
  plan_ += event;
  if (!(noticed_ = collectives_(/*too_late=*/false))) return;
  join(*noticed_);
  arrive(plan_);
}

void team::require_no_collective() {
  if (!line_ && collectives_) collectives_(/*too_late=*/true);
}

std::vector<report> team::together(const order& given, const step& take, std::string_view text) {
  if (!gives_orders()) {
    std::vector<report> own(1);
    take(own.front());
    return own;
  }
  line_->send_to_followers(letter{kind::order, given, text});
  std::exception_ptr thrown;
  const std::vector<answer> all = gather(attempt(take, thrown));

  const auto has_failed = [](const answer& a) { return a.failed.has_value(); };
  const bool all_failed = std::all_of(all.begin(), all.end(), has_failed);
  std::vector<report> reports;
  for (const answer& theirs : all) {
    if (theirs.failed && !is_orderly(*theirs.failed)) {
      const auto differs = [&](auto& a) { return a.found.collectives != theirs.found.collectives; };
      if (std::any_of(all.begin(), all.end(), differs)) {
        line_->give_up(theirs.failed->message + "; then the ranks' collectives were out of step");
      }
      // The program's state is no longer alike on all ranks, so no other variant is safe.
      if (!all_failed) throw failure{failure_cause::rank, theirs.failed->message};
    }
    reports.push_back(theirs.found);
  }
  if (all_failed) std::rethrow_exception(thrown);
  const auto first = std::find_if(all.begin(), all.end(), has_failed);
  if (first == all.end()) return reports;
  if (const auto cause = first->failed->cause) throw failure{*cause, first->failed->message};
  throw unsupported{first->failed->message};
}

team::answer team::attempt(const step& take, std::exception_ptr& thrown) {
  answer own;
  step_began_ = clock::now();
  in_step_ = true;
  try {
    take(own.found);
  } catch (...) {
    thrown = std::current_exception();
    own.failed = on_rank(line_->rank(), current_rejection());
  }
  in_step_ = false;
  own.found.collectives = line_->collectives();
  return own;
}

void team::send(const answer& own) {
  if (!own.failed) return line_->send(0, letter{kind::report, own.found, own.text});
  const auto& [status, cause, message] = *own.failed;
  if (status == status::failed) line_->suspect(message, clock::now() - step_began_);
  line_->send(0, letter{kind::failure, outcome{status, cause, own.found.collectives}, message});
}

bool team::hear(int rank) {
  auto& heard = answers_[static_cast<std::size_t>(rank)];
  if (heard) return false;
  const letter got = line_->receive(rank);
  if (got.is(kind::ready)) return true;
  if (got.is(kind::report)) {
    auto [found, text] = got.open<report>();
    heard = {found, std::move(text)};
  } else {
    auto [how, message] = got.open<outcome>();
    heard = {{}, {}, rejection{how.status, how.cause, std::move(message)}};
    heard->found.collectives = how.collectives;
  }
  return false;
}

std::vector<team::answer> team::gather(answer own) {
  answers_.front() = std::move(own);
  std::vector<answer> all;
  for (int rank = 0; rank < line_->size(); ++rank) {
    // Rank 0 has failed before it came to the meeting.
    while (hear(rank)) line_->send(rank, letter{kind::go, clock::time_point{}});
    all.push_back(*std::exchange(answers_[all.size()], std::nullopt));
    if (const auto& why = all.back().failed; why && why->status == status::failed) {
      line_->suspect(why->message, clock::now() - step_began_);
    }
  }
  line_->trust();
  return all;
}

void team::meet() {
  if (!line_) return;
  clock::time_point start;
  if (leads()) {
    std::vector<int> waiting;
    for (int rank = 1; rank < line_->size(); ++rank) {
      if (hear(rank)) waiting.push_back(rank);
    }
    start = clock::now() + notice_;
    for (const int rank : waiting) {
      line_->send(rank, letter{kind::go, start + offsets_[static_cast<std::size_t>(rank)]});
    }
  } else {
    line_->send(0, letter{kind::ready});
    start = line_->receive(0).open<clock::time_point>().first;
  }
  start = std::min(start, clock::now() + thresholds::longest_notice);  // Clocks drift apart.
  while (clock::now() < start) continue;
}

/// A rank reads its clock after the question has left, and before the answer is back. Ranks on one
/// machine share their clock, so an offset that may be zero is taken to be.
void team::compare_clocks() {
  std::vector<clock::duration> least(answers_.size(), clock::duration::min());
  std::vector<clock::duration> most(answers_.size(), clock::duration::max());
  std::vector<clock::duration> rounds;
  while (rounds.size() < thresholds::clock_comparisons) {
    const auto asked = clock::now();
    line_->send_to_followers(letter{kind::clock});
    for (std::size_t rank = 1; rank < answers_.size(); ++rank) {
      const auto theirs = line_->receive(static_cast<int>(rank)).open<clock::time_point>().first;
      least[rank] = std::max(least[rank], theirs - clock::now());
      most[rank] = std::min(most[rank], theirs - asked);
    }
    rounds.push_back(clock::now() - asked);
  }
  for (std::size_t rank = 0; rank < answers_.size(); ++rank) {
    const bool shared = least[rank].count() <= 0 && most[rank].count() >= 0;
    offsets_.push_back(shared ? clock::duration{} : (least[rank] + most[rank]) / 2);
  }
  std::sort(rounds.begin(), rounds.end());
  notice_ = std::min<clock::duration>(2 * rounds[rounds.size() / 2], thresholds::longest_notice);
}

std::string team::finish(std::string results) {
  line_->send_to_followers(letter{kind::finish, char{}, results});
  step_began_ = clock::now();
  return results;
}

std::string team::follow(
    const std::function<void(const order&, const std::string&, report&)>& obey) {
  for (;;) {
    const letter got = line_->receive(0);
    line_->trust();
    step_began_ = clock::now();
    if (got.is(kind::finish)) return got.open().second;
    if (got.is(kind::clock)) {
      line_->send(0, letter{kind::clock, clock::now()});
    } else if (got.is(kind::order)) {
      const auto given = got.open<order>();
      std::exception_ptr unused;
      send(attempt([&](report& found) { obey(given.first, given.second, found); }, unused));
    } else {
      line_->give_up("rank 0 is not making this measurement");
    }
  }
}

}  // namespace bench::detail
