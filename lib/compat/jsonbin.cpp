#include "compat/jsonbin.hpp"

#include "compat/catalogue.hpp"
#include "io/destination.hpp"
#include "io/files.hpp"
#include "model/format.hpp"

#include <bench/error.hpp>

#include <algorithm>

namespace bench::detail {

namespace fs = std::filesystem;

jsonbin::jsonbin(const std::string& path) : path_{fs::absolute(path)} {
  if (!destination{path}.replaceable()) {
    throw usage_error{
        format("--jsonbin '{}': the samples go beside it, so it must be a file", path)};
  }
  for (const char* kind : {nvbench_sample_files::times, nvbench_sample_files::clocks}) {
    const std::string folder = format("{}-{}", path, kind);
    if (fs::exists(fs::symlink_status(folder))) check_writable(folder + "/0.bin");
  }
}

void jsonbin::write(const document& doc) const {
  nvbench_sample_files samples{path_.filename()};
  const std::string text = render_nvbench_results(doc, this_catalogue().benchmarks, &samples);
  for (const auto& [name, bytes] : samples.contents) {
    const fs::path file = path_.parent_path() / name;
    fs::create_directory(file.parent_path());
    write_file(file, bytes);
  }
  write_file(path_, text);
}

bool usable_by_scripts(const document& doc) {
  return doc.run.complete && std::none_of(doc.results.begin(), doc.results.end(), [](auto& r) {
           return r.status == status::failed && r.cause != failure_cause::out_of_memory;
         });
}

}  // namespace bench::detail
