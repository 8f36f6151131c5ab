#pragma once

#include "schedule/job.hpp"

#include <algorithm>
#include <vector>

namespace bench::detail {

/// Keeps a job's results: the last of each id.
struct result_collector : job_observer {
  void on_backend(const backend& /*starting*/) override {}
  void on_result(const result& finished) override {
    const auto same = std::find_if(results.begin(), results.end(),
                                   [&](const result& r) { return r.id == finished.id; });
    (same == results.end() ? results.emplace_back() : *same) = finished;
  }
  void on_device_lost() override {}

  std::vector<result> results;
};

}  // namespace bench::detail
