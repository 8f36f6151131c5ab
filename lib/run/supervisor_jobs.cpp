// The supervisor's handling of one job, through as many workers as it takes.

#include "io/json.hpp"
#include "io/text.hpp"
#include "model/format.hpp"
#include "run/supervisor.hpp"

#include <random>
#include <utility>

namespace bench::detail {
namespace {

/// CUPTI 13.0 keeps some bytes for every launch, and gives them back only with the process.
constexpr std::size_t gpu_jobs_per_worker = 1000;
/// Ends a case whose faulting variants have other names in each process.
constexpr std::size_t most_faults_per_case = 1000;

std::uint64_t random_seed() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>{1}(source);
}

}  // namespace

/// `request` has what is particular to this measurement. The rest is filled in for each call.
void supervisor::measure_job(job_results& j, job_request request) {
  interrupts::check();
  if (!j.unfinished().empty()) progress_.start_job(plan_.name(j.index()));
  // Without a worker process, a crash ends the whole run.
  if (options_.in_process) save();

  if (sharing_ != nullptr && sharing_ != plan_.entry(j.index()).benchmark) stop_sharing();

  while (!j.unfinished().empty()) {
    if (const auto obstacle = ready_worker(j.device())) {
      for (const std::size_t backend : j.unfinished()) {
        j.fail(backend, failed(failure_cause::no_device, *obstacle));
      }
    } else {
      request.backends = j.unfinished();
      attempt(j, request);
    }
    j.commit();
  }
  if (const auto backend = j.backend_for_description()) learn_description(j, *backend);
}

/// This is a request of its own, so that a crash in a destructor is not blamed on the next case.
void supervisor::stop_sharing() {
  const definition* const benchmark = std::exchange(sharing_, nullptr);
  if (!worker_) return;
  worker_->send(topic::stop_sharing, {});
  std::string unused;
  if (const auto death = listen_to_set_up(unused)) {
    progress_.clear();
    print_error(format("while destroying what '{}' shares between its cases, the worker process {}",
                       benchmark->name, death->cause));
  }
}

/// Has the worker call the benchmark function once.
std::optional<worker_death> supervisor::call_benchmark(
    job_results& j, job_request request, const std::function<void(const message&)>& hear) {
  needs_replacing_ |= ++jobs_given_ >= gpu_jobs_per_worker;
  busy_ = true;
  j.begin_call();
  worker_link& worker = worker_.value();
  request.index = j.index();
  request.device = j.device();
  request.competes = !options_.best.empty();
  request.layout_seed = options_.repeat > 1 ? random_seed() : 0;
  if (const auto known = faults_.find({j.index(), j.device()}); known != faults_.end()) {
    request.faulted_variants = known->second;
  }
  worker.send(topic::run, request_text(request));
  const plan_entry& entry = plan_.entry(j.index());
  auto limit = case_time_limit(options_, entry);
  auto death = worker.listen(limit, [&](const message& m) {
    if (m.topic == topic::variants) limit = case_time_limit(options_, entry, std::stoul(m.text));
    if (m.topic == topic::sharing) sharing_ = entry.benchmark;
    hear(m);
  });
  busy_ = false;
  if (death) {
    worker_.reset();
  } else {
    j.end_call();
  }
  return death;
}

/// Gives the unfinished backends to the worker. Afterwards, at least one of them is finished, or
/// one more variant is known to fault the device.
void supervisor::attempt(job_results& j, const job_request& request) {
  const std::vector<std::size_t>& asked = request.backends;
  const auto position_of = [&](const std::string& name) {
    const auto& backends = plan_.entry(j.index()).backends;
    for (const std::size_t backend : asked) {
      if (valid_utf8(backends[backend]->name()) == valid_utf8(name)) return backend;
    }
    throw error{format("the worker reported on '{}', which it was not asked for", name)};
  };

  std::optional<std::size_t> running;
  bool device_lost = false;
  std::optional<std::pair<std::string, std::string>> fault;
  const auto death = call_benchmark(j, request, [&](const message& m) {
    if (m.topic == topic::backend) {
      j.commit();
      running = position_of(m.text);
    }
    if (m.topic == topic::device_lost) device_lost = true;
    if (m.topic == topic::variant_fault) fault = parse_fault(m.text);
    if (m.topic != topic::result) return;
    result r = parse_result(m.text);
    // A case that ran out of memory has seldom freed what it did get.
    needs_replacing_ |= j.device() && r.cause == failure_cause::out_of_memory;
    // Only the JSON and later passes use the samples, which are most of a result.
    if (!options_.json && !options_.jsonbin && options_.repeat == 1) {
      r.samples_ns = std::vector<double>{};
      r.samples_sm_clock_mhz = std::vector<double>{};
    }
    const std::size_t backend = position_of(r.backend);
    j.record(backend, std::move(r));
  });

  std::vector<std::size_t> blamed = j.unfinished();
  if (fault) {
    auto& known = faults_[{j.index(), j.device()}];
    if (known.size() < most_faults_per_case && known.insert(*fault).second) return;
    const std::string why =
        format("given up after {} had faulted the device; the last was '{}': {}",
               count_of(known.size(), "variant"), fault->first, fault->second);
    for (const std::size_t backend : blamed)
      j.fail(backend, failed(failure_cause::device_lost, why));
    return;
  }
  std::string cause = "the benchmark gave no result";
  if (death) {
    if (device_lost && blamed.size() < asked.size()) return;  // its results say what happened
    cause = death->timed_out ? format("the case {} (--case-timeout)", death->cause)
                             : "the benchmark's process " + death->cause;
    if (blamed.empty()) {
      blamed = asked;
      cause += ", after measuring";
    } else if (running) {
      // After a crash, another worker takes the remaining backends. After a time-out, none does.
      if (!death->timed_out) blamed.clear();
      blamed.push_back(*running);
    }
  } else if (device_lost && j.device()) {
    unusable_[*j.device()] = format(
        "device {} was lost to a fault in {}, and without a worker process it cannot be regained",
        *j.device(), plan_.name(j.index()));
  }
  const auto kind = death && death->timed_out ? failure_cause::timeout : failure_cause::crash;
  for (const std::size_t backend : blamed) j.fail(backend, failed(kind, cause));
}

/// Lets the benchmark function run to its end, to hear what it says after `measure`. The times
/// from this call are not kept, and nothing fails if it does.
void supervisor::learn_description(job_results& j, std::size_t backend) {
  if (ready_worker(j.device())) return;
  job_request request;
  request.backends = {backend};
  call_benchmark(j, std::move(request), [&](const message& m) {
    if (m.topic == topic::result) j.note_description(parse_result(m.text));
  });
}

}  // namespace bench::detail
