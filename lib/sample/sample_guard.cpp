#include "sample/sample_guard.hpp"

#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <utility>

namespace bench::detail {

using namespace thresholds;

sample_guard::action sample_guard::judge(const sample_conditions& seen, bool suspect,
                                         seconds gate_timeout) {
  ++attempts_;
  if (seen.gate_expired) return on_gate_expired(gate_timeout);
  last_expired_ = false;
  if (!suspect) return action::keep;
  // The host's guess is often wrong, and events that join every stream hardly ever are.
  const bool believed = ++suspects_ >= repeatedly || seen.covered == reach::joins_all;
  return believed && suspicious_one_in * suspects_ >= attempts_ ? action::watch_again
                                                                : action::drop;
}

sample_guard::action sample_guard::on_gate_expired(seconds gate_timeout) {
  expiry_unexplained_ = true;
  lost_to_gate_ += gate_timeout;
  gave_up_gate_ = ++expired_ >= repeatedly && lost_to_gate_ > expiry_allowance;
  if (gave_up_gate_) return action::give_up_gate;
  return std::exchange(last_expired_, true) ? action::shrink_batch : action::drop;
}

void sample_guard::add_warnings(std::vector<warning>& to) const {
  if (expiry_unexplained_) to.push_back(warnings::gate_expired(gave_up_gate_));
}

}  // namespace bench::detail
