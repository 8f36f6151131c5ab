#pragma once

#include "plan/plan.hpp"

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bench::detail {

/// What the supervisor says of a job. The worker has the rest in its own plan.
struct job_request {
  std::size_t index = 0;
  std::optional<int> device;
  std::uint64_t layout_seed = 0;
  std::vector<std::size_t> backends;  ///< positions among the case's
  std::map<std::string, std::string> faulted_variants;
  bool competes = false;
  std::map<std::string, double> time_to_beat;
};

/// The text of a `topic::run` message.
std::string request_text(const job_request& request);
job_request parse_request(const std::string& text);
job requested_job(const plan& selected, job_request request);

/// The text of a `topic::variant_fault` message. Every byte of the name and the message survives.
std::string fault_text(const std::string& variant, const std::string& message);
std::pair<std::string, std::string> parse_fault(const std::string& text);

}  // namespace bench::detail
