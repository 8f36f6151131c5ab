#pragma once

#include "case/job.hpp"

#include <string>
#include <unordered_map>
#include <vector>

namespace bench::detail {

/// Keeps a job's results: the last of each id.
struct result_collector : job_listener {
  void on_backend(const backend& /*starting*/) override {}
  void on_result(const result& finished) override {
    const auto [place, is_new] = places.try_emplace(finished.id, results.size());
    (is_new ? results.emplace_back() : results[place->second]) = finished;
  }
  void on_device_lost() override {}

  std::vector<result> results;
  std::unordered_map<std::string, std::size_t> places;  ///< by id
};

}  // namespace bench::detail
