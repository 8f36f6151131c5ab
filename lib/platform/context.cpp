#include "platform/context.hpp"

namespace bench::detail {

rejection diagnose(const context& ctx) {
  rejection why = current_rejection();
  const device_health health = ctx.gpu ? ctx.gpu->recover() : device_health::good;
  if (ctx.gpu && why.cause == failure_cause::tracing && ctx.gpu->observer().heard_other_threads()) {
    why.message += ", while another thread was queueing GPU work";
  }
  if (health == device_health::lost) return failed(failure_cause::device_lost, why.message);
  if (health == device_health::out_of_memory && why.cause == failure_cause::benchmark) {
    why.cause = failure_cause::out_of_memory;
  }
  return why;
}

}  // namespace bench::detail
