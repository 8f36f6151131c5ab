#pragma once

#include <string>
#include <utility>
#include <vector>

namespace nvbench {

/// Holds the arguments that the hooks of `main` have settled on. They are parsed when the run
/// starts.
class option_parser {
 public:
  void parse(std::vector<std::string> args) { args_ = std::move(args); }
  void parse(int argc, const char* const* argv) { args_.assign(argv, argv + argc); }

  [[nodiscard]] const std::vector<std::string>& get_args() const { return args_; }

 private:
  std::vector<std::string> args_;
};

}  // namespace nvbench
