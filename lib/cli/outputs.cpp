#include "cli/outputs.hpp"

#include "io/files.hpp"
#include "io/json.hpp"
#include "model/format.hpp"
#include "process/console.hpp"
#include "render/render.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

namespace bench::detail {
namespace {

void check_destinations(const run_options& o) {
  std::set<std::filesystem::path> taken;
  for (const auto& path : {o.json, o.csv, o.markdown, o.trace}) {
    if (!path) continue;
    if (*path != "-") check_writable(*path);
    std::error_code unresolved;
    const auto full =
        std::filesystem::weakly_canonical(std::filesystem::absolute(*path), unresolved);
    if (!unresolved && full != "/dev/null" && !taken.insert(full).second) {
      throw usage_error{format("two outputs would both be written to '{}'", *path)};
    }
  }
}

void deliver(const std::string& path, std::string_view text) {
  if (path == "-") {
    write_standard_output(text);
  } else {
    write_file(path, text);
  }
}

/// Without a table, the failures still have to be named.
void list_failures(const document& doc) {
  std::size_t room = 20;
  for (const result& r : doc.results) {
    if (r.status != status::failed) continue;
    if (room-- == 0) return;
    print_error(format("{} failed: {}", r.id, r.message.value_or("")));
  }
}

}  // namespace

outputs::outputs(const run_options& options) : options_{&options} {
  check_destinations(options);
  if (options.json && *options.json != "-") json_.emplace(*options.json);
}

void outputs::save(const document& doc, std::size_t first_change) {
  if (!json_) return;
  try {
    json_->changed(first_change);
    json_->save(doc);
  } catch (const error& e) {
    if (!std::exchange(warned_, true)) print_error(format("{}; measuring goes on", e.what()));
  }
}

bool outputs::finish(document doc) {
  const run_options& o = *options_;
  bool all_written = true;
  const auto attempt = [&](auto write) {
    try {
      write();
    } catch (const std::exception& e) {
      // A reader such as head has simply had enough.
      const auto* const cause = dynamic_cast<const std::system_error*>(&e);
      if (cause == nullptr || cause->code() != std::errc::broken_pipe) print_error(e.what());
      all_written = false;
    }
  };
  const auto emit = [&](const std::optional<std::string>& path, auto render) {
    if (path) attempt([&] { deliver(*path, render(doc)); });
  };
  if (json_) {
    attempt([&] { json_->finish(doc); });
    json_.reset();
  } else {
    emit(o.json, render_json);
  }
  emit(o.csv, render_csv);
  emit(o.markdown, render_markdown);
  emit(o.trace, render_trace);

  // A device that cannot be used fails many results alike, so its message stands in for them.
  std::set<std::string> device_failures;
  const auto lacks_device = [&](const result& r) {
    if (r.cause == failure_cause::no_device) device_failures.insert(r.message.value_or(""));
    return r.cause == failure_cause::no_device;
  };
  doc.results.erase(std::remove_if(doc.results.begin(), doc.results.end(), lacks_device),
                    doc.results.end());
  if (o.quiet) list_failures(doc);
  if (!o.quiet && !doc.results.empty()) attempt([&] { print_text(render_table(doc)); });
  if (!o.best.empty() && !doc.results.empty()) {
    attempt([&] { print_text((o.quiet ? "" : "\n") + render_best(doc, o.best)); });
  }
  for (const auto& message : device_failures) print_error(message);
  return all_written;
}

}  // namespace bench::detail
