#include "benchctl/input.hpp"

#include "benchctl/nvbench.hpp"
#include "io/files.hpp"
#include "io/json_reader.hpp"

#include <fnmatch.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <set>
#include <system_error>
#include <utility>

namespace bench::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_read(int zlib_status) {
  switch (zlib_status) {
    case Z_ERRNO:
      throw usage_error{std::generic_category().message(errno)};
    case Z_MEM_ERROR:
      throw usage_error{"out of memory"};
    case Z_BUF_ERROR:
      throw usage_error{"truncated: the gzip data ends before it is complete"};
    default:
      throw usage_error{"the gzip data is corrupt"};
  }
}

/// zlib passes a file that is not compressed through as it is.
text_source open_input(const std::string& path) {
  constexpr unsigned block_size = 1U << 16;
  gzFile opened = gzopen(path.c_str(), "rbe");
  if (opened == nullptr) fail_to_read(Z_ERRNO);
  return [file = std::shared_ptr<gzFile_s>{opened, gzclose},
          block = std::string(block_size, '\0')]() mutable {
    const int count = gzread(file.get(), block.data(), block_size);
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK) fail_to_read(status);
    return std::string_view{block.data(), static_cast<std::size_t>(count)};
  };
}

named_document decode(std::string name, document_reader& reader) {
  if (is_nvbench(reader.root())) {
    return {std::move(name), read_nvbench(reader.root()), harness::nvbench};
  }
  return {std::move(name), reader.take_document()};
}

/// Nothing for JSON of another kind.
std::optional<named_document> load_if_results(const std::string& path) {
  return naming_file(path, [&]() -> std::optional<named_document> {
    document_reader reader{open_input(path)};
    if (!reader.is_libbench() && !is_nvbench(reader.root())) return std::nullopt;
    return decode(path, reader);
  });
}

bool is_json_name(const fs::path& name) {
  return fnmatch("*.json?(.gz)", name.c_str(), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/// Numbers within names are ordered by value, so that run-9 comes before run-10.
std::vector<std::string> json_files_in(const std::string& folder) {
  std::vector<std::string> files;
  try {
    for (fs::recursive_directory_iterator entry{folder}; entry != end(entry); ++entry) {
      const fs::path name = entry->path().filename();
      if (name.native().front() == '.') {
        entry.disable_recursion_pending();
      } else if (is_json_name(name) && entry->is_regular_file()) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& e) {
    throw usage_error{"cannot list all of " + folder + ": " + e.code().message()};
  }
  std::sort(files.begin(), files.end(),
            [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

}  // namespace

named_document parse_input(std::string name, std::string_view text) {
  return naming_file(name, [&] {
    document_reader reader{source_of(text)};
    return decode(name, reader);
  });
}

named_document load_input(const std::string& path) {
  return naming_file(path, [&] {
    document_reader reader{open_input(path)};
    return decode(path, reader);
  });
}

std::vector<std::string> each_input(const std::vector<std::string>& paths,
                                    const std::function<void(named_document)>& take) {
  std::error_code ignored;  // opening the file will name the cause
  std::set<fs::path> seen;
  const auto is_new = [&](const std::string& path) {
    const fs::path real = fs::canonical(path, ignored);
    return real.empty() || seen.insert(real).second;
  };

  std::vector<std::string> passed_over;
  for (const std::string& path : paths) {
    if (!fs::is_directory(path, ignored)) {
      if (is_new(path)) take(load_input(path));
      continue;
    }
    const std::vector<std::string> files = json_files_in(path);
    std::size_t others = 0;
    for (const std::string& file : files) {
      if (!is_new(file)) continue;
      if (auto loaded = load_if_results(file)) {
        take(std::move(*loaded));
      } else {
        passed_over.push_back(file);
        ++others;
      }
    }
    if (others == files.size()) {
      throw usage_error{path + ": the folder holds no result file named *.json or *.json.gz"};
    }
  }
  return passed_over;
}

}  // namespace bench::detail
