#include "io/files.hpp"

#include "io/destination.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace bench::detail {

std::string read_file(const std::string& path) {
  const auto check_size = [&](std::uintmax_t bytes) {
    if (bytes <= max_file_bytes) return;
    throw usage_error{format("{}: larger than the limit of {} MiB", path, max_file_bytes >> 20)};
  };
  std::string text;
  std::error_code sizeless;  // a pipe, say
  if (const auto size = std::filesystem::file_size(path, sizeless); !sizeless) {
    check_size(size);
    text.reserve(size);
  }
  std::ifstream file{path, std::ios::binary};
  std::array<char, std::size_t{1} << 16> block{};
  while (file) {
    file.read(block.data(), block.size());
    const auto count = static_cast<std::size_t>(file.gcount());
    check_size(text.size() + count);
    text.append(block.data(), count);
  }
  if (!file.eof()) throw usage_error{path + ": " + std::generic_category().message(errno)};
  return text;
}

void check_writable(const std::string& path) {
  try {
    destination{path}.check();
  } catch (const error& e) {
    throw usage_error{e.what()};
  }
}

void write_file(const std::string& path, std::string_view text) { destination{path}.write(text); }

}  // namespace bench::detail
