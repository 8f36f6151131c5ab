#include "io/json.hpp"
#include "model/format.hpp"
#include "model/names.hpp"
#include "render/render.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace bench::detail {
namespace {

/// Times are whole nanoseconds, a viewer's resolution, so that rounding cannot spoil the nesting.
struct slice {
  std::string name;
  std::string_view category;
  double start_ns = 0;
  double end_ns = 0;
};

/// Operations of one stream that do not overlap, each after the ranges that enclose it.
class track {
 public:
  [[nodiscard]] const std::vector<slice>& slices() const { return slices_; }
  [[nodiscard]] bool is_free_at(double ns) const { return slices_.back().end_ns <= ns; }

  void add(const slice& operation, std::string_view range) {
    std::size_t depth = 0;
    for (; !range.empty(); ++depth) {
      const std::string_view name = range.substr(0, range.find('/'));
      range.remove_prefix(std::min(range.size(), name.size() + 1));
      if (depth == open_.size() || slices_[open_[depth]].name != name) {
        open_.resize(depth);
        open_.push_back(slices_.size());
        slices_.push_back({std::string{name}, "range", operation.start_ns});
      }
      slices_[open_[depth]].end_ns = operation.end_ns;
    }
    open_.resize(depth);
    slices_.push_back(operation);
  }

 private:
  std::vector<slice> slices_;
  std::vector<std::size_t> open_;  ///< the last operation's ranges, outermost first
};

/// Viewers drop slices that overlap without nesting, as a graph's branches may on one stream, so
/// such a stream gets more tracks.
std::map<std::uint32_t, std::vector<track>> tracks_of(std::vector<timeline_entry> timeline) {
  std::stable_sort(timeline.begin(), timeline.end(),
                   [](const auto& a, const auto& b) { return a.start_ns < b.start_ns; });
  std::map<std::uint32_t, std::vector<track>> streams;
  for (const timeline_entry& entry : timeline) {
    const slice operation{entry.name, name_of(entry.kind), std::round(entry.start_ns),
                          std::round(entry.start_ns + entry.duration_ns)};
    auto& tracks = streams[entry.stream];
    const auto free = std::find_if(tracks.begin(), tracks.end(), [&](const track& t) {
      return t.is_free_at(operation.start_ns);
    });
    (free == tracks.end() ? tracks.emplace_back() : *free).add(operation, entry.range);
  }
  return streams;
}

}  // namespace

std::string render_trace(const document& doc) {
  std::string events;
  // Processes and threads share one space of ids, as on Linux.
  int last_id = 0;
  int process = 0;
  const auto emit = [&](const std::string& members) {
    events += events.empty() ? "\n" : ",\n";
    events += format(R"({{{},"pid":{},"tid":{}}})", members, process, last_id);
  };
  const auto label = [&](const char* what, const std::string& name) {
    emit(format(R"("ph":"M","name":"{}","args":{{"name":{}}})", what, json_string(name)));
  };

  for (const result& r : doc.results) {
    if (!r.breakdown || r.breakdown->timeline.empty()) continue;
    process = ++last_id;
    label("process_name", r.id);
    for (const auto& [stream, tracks] : tracks_of(r.breakdown->timeline)) {
      for (const track& t : tracks) {
        ++last_id;
        label("thread_name", format("stream {}", stream));
        for (const slice& s : t.slices()) {
          emit(format(R"("ph":"X","name":{},"cat":"{}","ts":{},"dur":{})", json_string(s.name),
                      s.category, json_number(s.start_ns / 1000),
                      json_number((s.end_ns - s.start_ns) / 1000)));
        }
      }
    }
  }
  return R"({"displayTimeUnit": "ns", "traceEvents": [)" + events + "\n]}\n";
}

}  // namespace bench::detail
