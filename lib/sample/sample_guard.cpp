#include "sample/sample_guard.hpp"

#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <utility>

namespace bench::detail {

using namespace thresholds;

sample_guard::verdict sample_guard::judge(const sample_conditions& seen, bool empty,
                                          seconds gate_timeout) {
  ++attempts_;
  if (seen.gate_expired) return on_gate_expired(gate_timeout);
  last_expired_ = false;
  return check_drained_ && (seen.work_left || empty) ? on_work_left() : verdict::keep;
}

sample_guard::verdict sample_guard::on_gate_expired(seconds gate_timeout) {
  expiry_unexplained_ = true;
  lost_to_gate_ += gate_timeout;
  gave_up_gate_ = ++expired_ >= repeatedly && lost_to_gate_ > expiry_allowance;
  if (gave_up_gate_) return verdict::give_up_gate;
  return std::exchange(last_expired_, true) ? verdict::shrink_batch : verdict::drop;
}

sample_guard::verdict sample_guard::on_work_left() {
  const bool suspicious = ++undrained_ >= repeatedly && suspicious_one_in * undrained_ >= attempts_;
  const bool known = stray_work_found_ && !strays_habitually();
  return suspicious && !known ? verdict::look_for_stray_work : verdict::drop;
}

bool sample_guard::strays_habitually() const { return habitual_one_in * undrained_ >= attempts_; }

std::size_t sample_guard::samples_to_watch() const {
  return habitual_one_in * (attempts_ / undrained_ + 1);
}

void sample_guard::settle_stray_work(bool found) { stray_work_found_ = check_drained_ = found; }

void sample_guard::add_warnings(std::vector<warning>& to) const {
  if (expiry_unexplained_) to.push_back(warnings::gate_expired(gave_up_gate_));
  if (stray_work_found_) to.push_back(warnings::occasional_stray_work());
}

}  // namespace bench::detail
