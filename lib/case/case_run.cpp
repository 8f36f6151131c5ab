#include "case/case_run.hpp"

#include "case/review.hpp"
#include "explain/explanation.hpp"
#include "model/containers.hpp"
#include "model/identity.hpp"
#include "model/rates.hpp"
#include "observe/rehearsal.hpp"
#include "observe/warnings.hpp"
#include "platform/thresholds.hpp"

#include <algorithm>

namespace bench::detail {
namespace {

void append(std::vector<warning>& to, const std::vector<warning>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

result rejected_result(const job& j, const std::string& backend, rejection why) {
  result r;
  r.benchmark = j.benchmark;
  r.axes = j.axes;
  r.backend = backend;
  r.device = j.device;
  r.id = result_id(r);
  r.settings = j.settings;
  reject(r, std::move(why));
  return r;
}

void run_job(machine& m, const job& j, job_listener& listener) {
  case_run run{m, j, listener};
  state s{run};
  run.execute([&] { j.function(s); });
}

void case_run::execute(const std::function<void()>& function) {
  const scoped_range range{machine_, case_name(job_.benchmark, job_.axes)};
  fixture_.ranks = &ranks_;
  const std::optional<rejection> ended = call_benchmark(function);
  if (ended) conclude(*ended);
  release_callables();
  if (ranks_.joined()) {
    // The others may be measuring, and any of them may fail after that.
    std::deque<case_workload> none;
    if (!agreed_) in_step(ended, none, [] {});
    in_step(ended, none, [] {});
    for (const result& r : *agreed_) listener_.on_result(r);
  }
  leave_if_device_lost();
}

std::optional<rejection> case_run::call_benchmark(const std::function<void()>& function) try {
  if (job_.device) {
    gpu_ = &machine_.open(*job_.device);
    resources_ = gpu_->begin_case({any_backend(&backend_traits::flushed), job_.layout_seed});
    fixture_.resources = resources_.get();
    fixture_.stream = resources_->stream();
  }
  function();
  if (device_lost_) return std::nullopt;

  if (skipped_) return rejection{status::skipped, {}, *skipped_};
  if (measure_calls_ != 1) {
    throw error{measure_calls_ == 0 ? "the benchmark never calls s.measure() or s.skip()"
                                    : "the benchmark calls s.measure() twice; use s.variant() or "
                                      "an axis to time several bodies"};
  }
  if (gpu_) gpu_->synchronize();
  if (described_late_ || heard_other_threads()) {
    for (measured_result& m : results_) report(m);
  }
  return std::nullopt;
} catch (...) {
  if (device_lost_) return std::nullopt;  // The fault that caused this has been reported.
  const rejection why = diagnose(make_context());
  return failed(why.cause.value_or(failure_cause::benchmark), why.message);
}

bool case_run::any_backend(bool backend_traits::*trait) const {
  return std::any_of(job_.backends.begin(), job_.backends.end(),
                     [&](const backend* b) { return b->traits().*trait; });
}

device& case_run::gpu() const {
  if (!gpu_) throw error{"a .cpu() benchmark has no device, stream or device memory"};
  return *gpu_;
}

case_resources& case_run::resources() const {
  (void)gpu();
  return *resources_;
}

cudaStream_t case_run::stream() const {
  (void)gpu();
  return fixture_.stream;
}

fixture& case_run::arrange(const char* what) {
  if (measure_calls_ != 0) throw error{std::string{what} + " must come before s.measure()"};
  return fixture_;
}

void case_run::describe(const description& said) {
  described_late_ = !results_.empty();
  descriptions_.add(said, variants_.size(), measure_calls_ != 0);
}

void case_run::add_variant(std::string name, body timed) {
  arrange("s.variant()");
  if (!variant_names_.insert(name).second) {
    throw error{"two variants are named '" + name + "'"};
  }
  variants_.push_back({std::move(name), std::move(timed)});
}

hooks& case_run::latest_variant(const char* what) {
  arrange(what);
  if (variants_.empty()) throw error{std::string{what} + " must follow s.variant()"};
  return variants_.back().own;
}

void case_run::measure(std::optional<body> timed, purpose aim) {
  if (++measure_calls_ != 1) return;
  if (!skipped_) {
    if (timed && !variants_.empty())
      throw error{"after s.variant(), call s.measure() without a body"};
    if (timed) variants_.push_back({std::nullopt, std::move(*timed)});
    if (variants_.empty() && aim == purpose::race)
      throw error{"s.race() needs an earlier s.variant()"};
    purpose_ = aim;
    if (variants_.empty()) throw error{"s.measure() needs a body, or an earlier s.variant()"};
    measure_all();
    // The benchmark's own stream may be gone by the time that it declares its work.
    if (gpu_ && !device_lost_) resources_->work_on(resources_->stream());
  }
  release_callables();
}

/// This must happen while the benchmark's locals, which the callables may refer to, still live.
void case_run::release_callables() {
  for (variant& v : variants_) {
    v.timed = {};
    v.own = {};
  }
  static_cast<hooks&>(fixture_) = {};
}

std::deque<case_workload> case_run::make_workloads() {
  std::deque<case_workload> workloads;
  for (const variant& v : variants_) {
    if (!gpu_ && v.timed.takes_stream)
      throw error{"the body of a .cpu() benchmark takes no stream"};
    const auto on_fault = [this, &v](const rejection& why) {
      if (v.name) listener_.on_variant_fault(*v.name, why.message);
    };
    case_workload& work = workloads.emplace_back(make_context(), workloads.size(), v.timed,
                                                 fixture_, v.own, on_fault);
    work.profile().to_be_captured = any_backend(&backend_traits::captured);
    if (!v.name) continue;
    if (const auto faulted = job_.faulted_variants.find(*v.name);
        faulted != job_.faulted_variants.end()) {
      work.rejected() = failed(failure_cause::device_lost, faulted->second);
    }
  }
  // A call by itself and a call in a batch include different things, and cannot be compared.
  const auto is_isolated = [](const case_workload& work) { return work.isolated(); };
  if (std::any_of(workloads.begin(), workloads.end(), is_isolated)) {
    for (case_workload& work : workloads) work.profile().isolated = true;
  }
  return workloads;
}

bool case_run::rehearse_all(std::deque<case_workload>& workloads) {
  const scoped_range range{machine_, "rehearsal"};
  const context ctx = make_context();
  if (workloads.size() > 1 && job_.settings.recheck) check_before_any_call(workloads);
  ranks_.notice();
  const body_profile* model = nullptr;
  for (case_workload& work : workloads) {
    if (work.rejected()) continue;
    try {
      model ? call_unrehearsed(ctx, work, *model) : rehearse(ctx, work);
      if (!model && purpose_ == purpose::race) model = &work.profile();
    } catch (const must_follow&) {
      throw;
    } catch (...) {
      work.rejected() = work.diagnose_own();
      ranks_.notice("; a first call failed: " + work.rejected()->message);
      if (!ends_case(*work.rejected())) continue;
      conclude(*work.rejected());
      return false;
    }
  }
  return true;
}

void case_run::measure_all() {
  started_ = machine_.now();
  std::optional<rejection> unready;
  // From here on failures are recorded, not thrown: unwinding through the benchmark's destructors
  // on a faulted device would abort before the cause was out.
  try {
    if (gpu_) {
      gpu_->synchronize();
      resources_->work_on(fixture_.stream);
    }
  } catch (const error&) {
    unready = diagnose(make_context());
    unready->message.insert(0, "in the benchmark's set-up: ");
    conclude(*unready);
  }
  std::deque<case_workload> workloads = make_workloads();
  if (!ranks_.joined() && job_.watch_collectives) ranks_.watch(job_.watch_collectives());
  in_step(unready, workloads, [&] { unready ? leave_if_device_lost() : schedule(workloads); });
}

void case_run::schedule(std::deque<case_workload>& workloads) {
  seconds since = started_;
  if (job_.settings.profile) return profile_once(workloads);

  if (gpu_) gpu_->observer().listen_to_other_threads(true);
  if (!rehearse_all(workloads)) return leave_if_device_lost();
  const seconds rehearsed = machine_.now();
  for (backend* chosen : job_.backends) {
    measure_with(*chosen, workloads, since);
    leave_if_device_lost();
    since = machine_.now();
  }
  try {
    ranks_.require_no_collective();
  } catch (const failure&) {
    conclude(current_rejection());
  }
  // The tracer hears of work that the first calls have handed to another thread.
  if (gpu_ && gpu_->observer().traces_freely()) {
    machine_.sleep(std::max(seconds{}, rehearsed + thresholds::other_thread_patience - since));
  }
}

void case_run::profile_once(std::deque<case_workload>& workloads) {
  try {
    for (case_workload& work : workloads) gpu_ ? gpu_->profile(work) : work.run_untimed(1);
    conclude({status::skipped, {}, "run once for a profiler, and not timed"});
  } catch (...) {
    conclude(diagnose(make_context()));
  }
  leave_if_device_lost();
}

void case_run::measure_with(backend& chosen, std::deque<case_workload>& workloads, seconds since) {
  listener_.on_backend(chosen);
  auto results = mapped(variants_, [&](const variant& v) { return blank(chosen, &v); });
  context ctx = make_context();
  ctx.competes = job_.competes;
  const auto rival = job_.time_to_beat.find(chosen.name());
  if (rival != job_.time_to_beat.end() && purpose_ != purpose::race)
    ctx.time_to_beat_ns = rival->second;
  measure_together(ctx, chosen, purpose_, workloads, results);

  const seconds each = (machine_.now() - since) / static_cast<double>(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    result& r = results[i];
    r.wall_s = each.count();
    if (r.time_ns) r.time_kind = chosen.traits().host_timed ? time_kind::host : time_kind::gpu;
    if (r.status == status::ok) {
      append(r.warnings, gpu_ ? review_build(job_.build, workloads[i].profile(), gpu_->info())
                              : review_host_build(job_.build));
    }
    auto evidence = gather_evidence(ctx, workloads[i], chosen.traits(), r);
    report(
        results_.emplace_back(measured_result{std::move(r), i, chosen.traits(), std::move(evidence),
                                              workloads[i].profile().trace.host_copy_bytes}));
  }
}

result case_run::blank(const backend& chosen, const variant* of) const {
  result r = rejected_result(job_, chosen.name(), {status::failed, {}, "not measured"});
  if (of && of->name) {
    r.axes.push_back({std::string{variant_axis}, *of->name});
    r.id = result_id(r);
  }
  return r;
}

result case_run::described(measured_result& m) {
  result r = m.measured;
  if (r.status != status::ok) return r;
  const description said = descriptions_.of(m.variant, variants_.size());
  r.work = said.work;
  r.metrics.insert(r.metrics.begin(), said.metrics.begin(), said.metrics.end());
  if (fixture_.rotation_is_short) r.warnings.push_back(warnings::rotation_short());
  if (!gpu_) return r;

  if (heard_other_threads() && !has_warning(r, "other-thread")) {
    r.warnings.push_back(warnings::other_thread());
  }
  const bool inputs_from_dram = m.traits.flushed && job_.settings.flush != flush_mode::none;
  if (inputs_from_dram && exceeds_peak(r, gpu_->info())) {
    r.warnings.push_back(warnings::above_peak());
  }
  const seconds start = machine_.now();
  r.limit = limits_.find(make_context(), m.traits, fixture_.rotation > 1, m.host_copy_bytes, r);
  r.wall_s = m.measured.wall_s += (machine_.now() - start).count();
  if (m.evidence) add_findings(r, *m.evidence, gpu_->info());
  return r;
}

std::vector<result> case_run::results() {
  if (agreed_ && !(described_late_ && ranks_.leads())) return *agreed_;
  // Work that was declared late gets its limit now. If the benchmark has left a CUDA error pending,
  // that must be thrown first, or the limit's own kernels would be blamed and it would be lost.
  if (gpu_ && described_late_ && !device_lost_) gpu_->synchronize();
  std::vector<result> all;
  all.reserve(results_.size());
  for (measured_result& m : results_) all.push_back(described(m));
  return all;
}

/// Ends every result of the job in the same way, except those that have failed already.
void case_run::conclude(const rejection& why) {
  if (results_.empty()) {
    for (const backend* chosen : job_.backends) {
      if (variants_.empty()) results_.push_back({blank(*chosen, nullptr)});
      for (const variant& v : variants_) results_.push_back({blank(*chosen, &v)});
    }
    for (measured_result& m : results_) m.measured.status = status::ok;
  }
  for (measured_result& m : results_) {
    if (m.measured.status == status::failed) continue;
    reject(m.measured, why);
    report(m);
  }
}

void case_run::leave_if_device_lost() {
  if (!gpu_ || device_lost_ || gpu_->recover() != device_health::lost) return;
  device_lost_ = true;
  listener_.on_device_lost();
}

}  // namespace bench::detail
