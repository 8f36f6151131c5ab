#pragma once

#include "io/json.hpp"
#include "support/catch.hpp"

#include <bench/program.hpp>

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

/// Runs this executable's benchmarks as a command line would, and returns the results.
inline std::vector<bench::result> run(std::vector<const char*> arguments, int exit_status = 0) {
  const std::string file =
      std::filesystem::temp_directory_path() / ("compat-" + std::to_string(getpid()) + ".json");
  arguments.insert(arguments.begin(), {"compat", "--in-process", "-q", "--json", file.c_str()});
  CHECK(bench::program{}.run(static_cast<int>(arguments.size()), arguments.data()) == exit_status);
  auto results = bench::detail::load_document(file).results;
  std::filesystem::remove(file);
  return results;
}
