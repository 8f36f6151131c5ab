#pragma once

#include "plan/plan.hpp"
#include "platform/machine.hpp"
#include "process/interrupts.hpp"
#include "run/run_options.hpp"

namespace bench::detail {

/// Where a run's results go.
class result_sink {
 public:
  /// The results so far. Those before `first_change` are as they were at the last call.
  virtual void save(const document& doc, std::size_t first_change) = 0;
  /// The results at the end. Returns whether everything could be written.
  virtual bool finish(document doc) = 0;

 protected:
  ~result_sink() = default;
};

/// Measures a plan and returns the exit status. A signal that interrupts it ends the process once
/// the sink has the results so far. Throws `usage_error` only before measuring.
int run_plan(const plan& selected, const run_options& options, const interrupts& signals,
             result_sink& sink, machine& m);

}  // namespace bench::detail
