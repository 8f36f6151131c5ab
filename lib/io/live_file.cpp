#include "io/live_file.hpp"

#include "io/json.hpp"

#include <algorithm>
#include <utility>

// Two copies take turns. A save brings the hidden one up to date and renames it over the visible
// one, which a hard link keeps as the next hidden copy. The results come first in these copies, so
// that all else is a short tail to rewrite.

namespace bench::detail {
namespace {

/// Returns the copy's size.
std::size_t update(const destination::draft& draft, std::vector<std::size_t>& ends,
                   const document& doc) {
  const std::size_t offset = ends.empty() ? 0 : ends.back();
  std::string text = ends.empty() ? "{\"results\": [" : "";
  while (ends.size() < doc.results.size()) {
    text += ends.empty() ? "\n" : ",\n";
    text += to_line(doc.results[ends.size()], doc.devices);
    ends.push_back(offset + text.size());
  }
  text += "\n],\n" + header_members(doc) + "}\n";
  draft.write(offset, text);
  return offset + text.size();
}

}  // namespace

live_file::live_file(const std::string& path) : target_{path} { target_.check(); }

void live_file::changed(std::size_t index) {
  for (auto* ends : {&hidden_ends_, &visible_ends_}) ends->resize(std::min(ends->size(), index));
}

void live_file::save(const document& doc) {
  if (!target_.replaceable()) return;
  // The results' rates depend on the devices.
  const std::string devices = to_line(doc.devices);
  changed(std::exchange(devices_, devices) == devices ? doc.results.size() : 0);

  // After a failure the draft is gone, and with it the space that it took.
  auto draft = hidden_ ? std::move(hidden_) : std::make_unique<destination::draft>(target_);
  auto ends = std::exchange(hidden_ends_, {});
  const std::size_t size = update(*draft, ends, doc);

  auto next = std::make_unique<destination::draft>(target_);
  // Without hard links, or if somebody has replaced the file, the next copy starts afresh.
  std::error_code unlinked;
  const bool kept = !visible_ends_.empty() && target_.link_as(next->path()) &&
                    std::filesystem::file_size(next->path(), unlinked) == visible_size_;
  draft->publish();
  if (kept) {
    hidden_ = std::move(next);
    hidden_ends_ = std::move(visible_ends_);
  }
  visible_ends_ = std::move(ends);
  visible_size_ = size;
}

void live_file::finish(const document& doc) {
  changed(0);
  hidden_.reset();
  target_.write(render_json(doc));
}

}  // namespace bench::detail
