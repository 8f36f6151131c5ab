#include "ranks/line.hpp"

#include "model/failure.hpp"
#include "model/format.hpp"
#include "platform/thresholds.hpp"

namespace bench::detail {

template <class Action>
auto line::carry(Action action) {
  if (!broken_.empty()) throw failure{failure_cause::rank, broken_};
  try {
    return action();
  } catch (const std::exception& e) {
    trust();  // If a collective of this rank's has failed, it was for the same cause.
    give_up(e.what());
  }
}

void line::send(int to, const letter& sent) {
  carry([&] { carrier_.send(to, sent.bytes()); });
}

void line::send_to_followers(const letter& sent) {
  for (int to = 1; to < size_; ++to) send(to, sent);
}

letter line::receive(int from) {
  const seconds patience = failure_.empty() ? thresholds::rank_patience : grace_;
  auto bytes = carry([&] { return carrier_.receive(from, patience); });
  if (!bytes) give_up(format("rank {} did not answer within {:.0f} s", from, patience.count()));
  return letter{std::move(*bytes)};
}

void line::suspect(std::string failure, seconds took) {
  if (!failure_.empty()) return;
  failure_ = std::move(failure);
  grace_ = thresholds::grace_after_failure + took;
}

void line::give_up(const std::string& why) {
  broken_ = failure_.empty() ? why : format("{}; then {}", failure_, why);
  carrier_.abort(broken_);
  throw failure{failure_cause::rank, broken_};
}

}  // namespace bench::detail
