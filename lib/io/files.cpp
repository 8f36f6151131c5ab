#include "io/files.hpp"

#include "io/destination.hpp"

#include <bench/error.hpp>

#include <cerrno>
#include <fstream>
#include <memory>
#include <system_error>

namespace bench::detail {

text_source open_file(const std::string& path) {
  constexpr std::streamsize block_size = 1 << 16;
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*file) throw usage_error{std::generic_category().message(errno)};
  return [file, block = std::string(block_size, '\0')]() mutable {
    file->read(block.data(), block_size);
    if (file->bad()) throw usage_error{std::generic_category().message(errno)};
    return std::string_view{block.data(), static_cast<std::size_t>(file->gcount())};
  };
}

std::string read_file(const std::string& path) {
  return naming_file(path, [&] {
    const text_source next = open_file(path);
    std::string text;
    for (std::string_view piece = next(); !piece.empty(); piece = next()) text += piece;
    return text;
  });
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
