#include "benchctl/commands.hpp"
#include "io/destination.hpp"

#include <filesystem>

namespace bench::detail {

void check_output(const std::string& path, const std::vector<std::string>& inputs) {
  if (path == "-") return;
  check_writable(path);
  for (const auto& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(path, input, absent)) {
      throw usage_error{"cannot write '" + path + "': it is also an input"};
    }
  }
}

bool is_same_output(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return false;
  if (a == b || a == "-" || b == "-") return a == b;
  const destination first{a};
  return first.replaceable() && std::filesystem::weakly_canonical(first.path()) ==
                                    std::filesystem::weakly_canonical(destination{b}.path());
}

void write_output(const std::string& path, const std::string& text) {
  path == "-" ? write_standard_output(text) : write_file(path, text);
}

}  // namespace bench::detail
