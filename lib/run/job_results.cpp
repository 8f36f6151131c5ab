#include "run/job_results.hpp"

#include <algorithm>
#include <tuple>

namespace bench::detail {
namespace {

void add_or_replace(std::vector<metric>& metrics, const metric& added) {
  const auto same = std::find_if(metrics.begin(), metrics.end(),
                                 [&](const metric& m) { return m.name == added.name; });
  (same == metrics.end() ? metrics.emplace_back() : *same) = added;
}

bool same_demands(const work& a, const work& b) {
  return std::tie(a.bytes_read, a.bytes_written, a.flops, a.arithmetic) ==
         std::tie(b.bytes_read, b.bytes_written, b.flops, b.arithmetic);
}

}  // namespace

job_results::job_results(const plan& selected, ledger& results, std::size_t index,
                         std::optional<int> device, std::size_t pass)
    : plan_{selected}, ledger_{results}, index_{index}, device_{device}, pass_{pass} {
  for (std::size_t backend = 0; backend < plan_.entry(index).backends.size(); ++backend) {
    if (ledger_.wants({index, device, backend}, pass)) results_[backend];
  }
}

job_results::job_results(const plan& selected, ledger& results, std::size_t index,
                         std::optional<int> device, const std::vector<std::size_t>& backends)
    : plan_{selected}, ledger_{results}, index_{index}, device_{device}, pass_{1} {
  for (const std::size_t backend : backends) results_[backend];
}

std::vector<std::size_t> job_results::unfinished() const {
  std::vector<std::size_t> backends;
  for (const auto& [backend, found] : results_) {
    if (found.empty()) backends.push_back(backend);
  }
  return backends;
}

void job_results::record(std::size_t backend, result r) {
  note_description(r);
  std::vector<result>& found = results_[backend];
  const auto [place, fresh] = positions_.try_emplace({backend, r.id}, found.size());
  (fresh ? found.emplace_back() : found[place->second]) = std::move(r);
  uncommitted_.insert(backend);
}

void job_results::fail(std::size_t backend, const rejection& why) {
  std::vector<result>& found = results_[backend];
  uncommitted_.insert(backend);
  for (result& r : found) {
    if (r.status != status::failed) reject(r, why);
  }
  if (!found.empty()) return;
  const job described = plan_.make_job(index_, device_, {backend});
  record(backend, rejected_result(described, described.backends.front()->name(), why));
}

void job_results::commit() {
  if (pass_ != 0) return;
  for (const std::size_t backend : std::exchange(uncommitted_, {})) {
    ledger_.put({index_, device_, backend}, results_[backend]);
  }
}

void job_results::finish() {
  if (pass_ != 0) {
    for (const auto& [backend, found] : results_) {
      ledger_.add_later_pass({index_, device_, backend}, found);
    }
  } else if (late_work_) {
    for (std::size_t backend = 0; backend < plan_.entry(index_).backends.size(); ++backend) {
      ledger_.amend_timed({index_, device_, backend}, [&](result& r) {
        // Only the process that measured a result can find its limit for other work.
        if (!same_demands(r.work, *late_work_)) r.limit.reset();
        r.work = *late_work_;
        for (const metric& m : late_metrics_) add_or_replace(r.metrics, m);
      });
    }
  }
}

void job_results::note_description(const result& r) {
  if (r.status != status::ok) return;
  const auto [first, fresh] = first_metrics_.try_emplace(r.id, r.metrics);
  if (fresh) return;
  late_work_ = r.work;
  // The metrics that have not changed may be the backend's own, and are not for other results.
  for (const metric& m : r.metrics) {
    const auto same = [&](const metric& old) { return old.name == m.name && old.value == m.value; };
    if (std::none_of(first->second.begin(), first->second.end(), same)) {
      add_or_replace(late_metrics_, m);
    }
  }
}

std::optional<std::size_t> job_results::backend_for_description() const {
  if (described_ || pass_ != 0 || results_.empty()) return std::nullopt;
  for (std::size_t backend = 0; backend < plan_.entry(index_).backends.size(); ++backend) {
    if (ledger_.has_time({index_, device_, backend})) return backend;
  }
  return std::nullopt;
}

}  // namespace bench::detail
