#pragma once

#include "model/document.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// How a plan is run and reported.
struct run_options {
  // A path of "-" is standard output.
  std::optional<std::string> json;
  std::optional<std::string> csv;
  std::optional<std::string> markdown;
  std::optional<std::string> trace;
  std::vector<std::string> best;
  std::map<std::string, std::string> tags;
  bool quiet = false;
  bool keep_samples = false;  ///< even without `json`, for another output that holds them

  std::optional<shard_info> shard;
  std::size_t repeat = 1;
  std::optional<seconds> case_timeout;  ///< zero for none; by default it follows from the settings
  bool race = false;                    ///< over the axes of `best`
  bool resume = false;
  bool in_process = false;
};

}  // namespace bench::detail
