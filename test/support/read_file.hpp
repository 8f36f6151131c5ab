#pragma once

#include <fstream>
#include <iterator>
#include <string>

inline std::string read_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  file.exceptions(std::ios::failbit);
  return {std::istreambuf_iterator<char>{file}, {}};
}
