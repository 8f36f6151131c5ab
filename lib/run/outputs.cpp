#include "run/outputs.hpp"

#include "io/files.hpp"
#include "io/json.hpp"
#include "model/format.hpp"
#include "process/console.hpp"
#include "process/launch.hpp"
#include "render/render.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

namespace bench::detail {
namespace {

using namespace std::chrono_literals;

void check_destinations(const run_options& o) {
  std::set<std::filesystem::path> taken;
  for (const auto& path : {o.json, o.csv, o.markdown, o.trace}) {
    if (!path) continue;
    if (*path == "-") {
      reserve_standard_output();
    } else {
      check_writable(*path);
    }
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

void outputs::save(ledger& results) {
  const auto first_change = results.take_changes();
  if (!json_ || !first_change) return;
  const auto start = std::chrono::steady_clock::now();
  try {
    json_->changed(*first_change);
    json_->save(results.current());
  } catch (const error& e) {
    if (!std::exchange(warned_, true)) print_error(format("{}; measuring goes on", e.what()));
  }
  // Appending is quick. A later pass over very many results is not, and must not take over.
  const auto end = std::chrono::steady_clock::now();
  next_save_ = end + std::max<std::chrono::nanoseconds>(400ms, 4 * (end - start));
}

void outputs::save_when_due(ledger& results) {
  if (std::chrono::steady_clock::now() >= next_save_) save(results);
}

bool outputs::finish(document doc, const std::set<std::string>& shared_failures) {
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

  const auto shared = [&](const result& r) {
    return r.status == status::failed && shared_failures.count(r.message.value_or("")) != 0;
  };
  doc.results.erase(std::remove_if(doc.results.begin(), doc.results.end(), shared),
                    doc.results.end());
  if (o.quiet) list_failures(doc);
  if (!o.quiet && !doc.results.empty()) attempt([&] { print_text(render_table(doc)); });
  if (!o.best.empty() && !doc.results.empty()) {
    attempt([&] { print_text((o.quiet ? "" : "\n") + render_best(doc, o.best)); });
  }
  for (const auto& message : shared_failures) print_error(message);
  return all_written;
}

}  // namespace bench::detail
