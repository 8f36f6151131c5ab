#pragma once

#include "benchctl/ab/experiment.hpp"
#include "benchctl/verdict/judged_time.hpp"
#include "process/console.hpp"
#include "process/interrupts.hpp"

#include <array>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace bench::detail {

/// Runs the real programs. While one runs, a line on standard error shows the progress, if that is
/// a terminal.
class programs final : public process_source {
 public:
  /// A name without a slash is looked for in the current folder, and then along PATH.
  programs(std::array<std::string, 2> names, std::vector<std::string> arguments, judged_time time);
  programs(const programs&) = delete;
  programs& operator=(const programs&) = delete;
  ~programs() override;

  /// Throws `interrupted` after stopping the program, if a signal asks benchctl to stop.
  process_outcome run(const process_request& request) override;
  [[nodiscard]] seconds elapsed() const override;

 private:
  [[nodiscard]] std::vector<std::string> command_for(const process_request& request) const;
  void show_progress(const process_request& request);

  std::array<std::string, 2> names_;
  std::vector<std::string> arguments_;
  judged_time time_;
  std::array<bool, 2> sharded_{};
  interrupts signals_;
  std::filesystem::path folder_;  ///< temporary, for a process's results and what it prints
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  status_line progress_;
  std::string shown_;
};

}  // namespace bench::detail
