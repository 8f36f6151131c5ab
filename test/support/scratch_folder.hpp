#pragma once

#include "support/catch.hpp"
#include "support/read_file.hpp"

#include <cstdlib>
#include <filesystem>
#include <string>

class scratch_folder {
 public:
  scratch_folder() { REQUIRE(::mkdtemp(path_.data()) != nullptr); }
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  std::string operator/(const char* name) const { return path_ + '/' + name; }
  [[nodiscard]] auto entries() const {
    return std::distance(std::filesystem::directory_iterator{path_}, {});
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "libbench-XXXXXX";
};
