#include "case/follower.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace bench::detail {
namespace {

class follower {
 public:
  follower(const context& ctx, std::vector<backend*> backends, std::deque<case_workload>& workloads)
      : context_{ctx}, backends_{std::move(backends)}, workloads_{workloads} {
    for (const builtin_backend& b : ctx.host.backends()) backends_.push_back(b.instance);
  }

  void obey(const order& given, const std::string& backend_name, report& found) {
    // This waits for the device, so it had to wait until rank 0 had heard of the failure.
    if (std::exchange(failed_, true) && context_.gpu) context_.gpu->recover();
    case_workload& work = workloads_.at(given.variant);
    body_profile& profile = work.profile();
    profile.called = given.called;
    profile.trace.graph_launches = given.graph_launches;
    profile.other_stream = given.on_other_stream ? other_streams_[&work] : std::nullopt;
    switch (given.what) {
      case order::step::call:
        work.run_untimed(given.calls);
        break;
      case order::step::check:
        work.check();
        break;
      case order::step::check_without_call:
        found.passed = work.passes_without_call();
        break;
      case order::step::observe:
        found = observe(work, given.asked);
        break;
      case order::step::open:
        open(work, backend_name);
        break;
      case order::step::sample:
        found = sample(work, given);
        break;
    }
    work.synchronize();
    failed_ = false;
    context_.throw_if_cancelled();  // The others have made their calls, so this comes last.
  }

 private:
  report observe(case_workload& work, probe asked) {
    asked.stream = work.profile().other_stream;  // A stream's handle is of use in one process only.
    const observation seen = work.observe(asked);
    if (seen.trace && seen.trace->other_stream) other_streams_[&work] = seen.trace->other_stream;
    return report_of(seen);
  }

  void open(case_workload& work, const std::string& name) {
    if (!chosen_ || chosen_->name() != name) samplers_.clear();
    chosen_ = *std::find_if(backends_.begin(), backends_.end(),
                            [&](const backend* b) { return b->name() == name; });
    samplers_[&work] = work.open(*chosen_);
  }

  report sample(case_workload& work, const order& given) {
    device* const gpu = context_.gpu;
    if (gpu && !chosen_->traits().every_stream && given.asked.part == 0 &&
        !gpu->observer().in_worker()) {
      gpu->observer().detach_tracer();
    }
    if (gpu) gpu->control().begin_sample(given.asked);
    report found = work.sample(*samplers_.at(&work), given.asked, given.calls).front();
    const sample_conditions seen = gpu ? gpu->control().end_sample() : sample_conditions{};
    found.gate_expired = seen.gate_expired;
    found.work_left = seen.work_left;
    return found;
  }

  const context& context_;
  std::vector<backend*> backends_;
  std::deque<case_workload>& workloads_;
  bool failed_ = false;  ///< in the last step
  backend* chosen_ = nullptr;
  std::map<case_workload*, std::unique_ptr<sampler>> samplers_;
  std::map<case_workload*, std::optional<cudaStream_t>> other_streams_;
};

}  // namespace

std::string follow(team& ranks, const context& ctx, std::vector<backend*> backends,
                   std::deque<case_workload>& workloads) {
  follower own{ctx, std::move(backends), workloads};
  return ranks.follow([&](const order& given, const std::string& text, report& found) {
    own.obey(given, text, found);
  });
}

}  // namespace bench::detail
