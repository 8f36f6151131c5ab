#pragma once

#include "schedule/subject.hpp"

#include <bench/backend.hpp>

#include <vector>

namespace bench::detail {

/// A rehearsed body and the result that it is to fill.
struct entrant {
  subject* work;
  result* outcome;
};

/// Times the entrants under one backend, interleaved, and gives each its speed-up over `baseline`
/// (one of them, or null). What goes wrong is recorded in the results, not thrown.
void measure_together(const context& where, backend& chosen, const std::vector<entrant>& entrants,
                      const subject* baseline);

/// Makes `r` failed or unsupported, as the exception being handled says, and removes its times.
void record_exception(result& r);

/// Gives `r` a status other than `ok`, and removes its times.
void withdraw(result& r, status why, std::string message);

}  // namespace bench::detail
