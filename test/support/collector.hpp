#pragma once

#include "schedule/job.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

/// Keeps a job's results as a supervisor would: the last of each id.
struct collector final : bench::detail::job_observer {
  void on_backend(const bench::backend& /*starting*/) override {}
  void on_result(const bench::result& finished) override {
    const auto same = std::find_if(results.begin(), results.end(),
                                   [&](const auto& r) { return r.id == finished.id; });
    (same == results.end() ? results.emplace_back() : *same) = finished;
  }
  void on_device_lost() override { ++devices_lost; }

  std::vector<bench::result> results;
  int devices_lost = 0;
};

inline bool warns(const bench::result& r, std::string_view code) {
  return std::any_of(r.warnings.begin(), r.warnings.end(), [&](auto& w) { return w.code == code; });
}
