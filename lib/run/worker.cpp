#include "io/json.hpp"
#include "model/format.hpp"
#include "process/console.hpp"
#include "ranks/line.hpp"
#include "run/request.hpp"
#include "run/run.hpp"
#include "run/runner.hpp"

#include <cstdlib>
#include <memory>
#include <utility>

namespace bench::detail {
namespace {

/// What the present benchmark shares between its cases, on each device. A value is always destroyed
/// with its own device current.
class shared_set_up {
 public:
  explicit shared_set_up(machine& m) : machine_{&m} {}

  void lend_to(job& j, const definition& benchmark) {
    std::string types;
    for (std::size_t i = 0; i < j.axes.size(); ++i) {
      if (benchmark.axes[i].fixed) types += j.axes[i].value.text() + '\n';
    }
    j.shared = by_device_.try_emplace(j.device, j.shared).first->second;
    if (j.device && !j.shared->empty()) machine_->open(*j.device);
    j.shared->begin_case(j.axes, std::move(types));
  }

  void release() {
    for (auto& [device, values] : by_device_) {
      if (device && !values->empty()) machine_->open(*device);
      values.reset();
    }
    by_device_.clear();
  }

 private:
  machine* machine_;
  std::map<std::optional<int>, std::shared_ptr<shared_values>> by_device_;
};

class reporter final : public job_listener {
 public:
  /// A rank that follows has no supervisor.
  explicit reporter(const channel* supervisor) : supervisor_{supervisor} {}

  void on_backend(const backend& starting) override {
    if (variants_ != 0) tell(topic::variants, std::to_string(variants_));
    tell(topic::backend, starting.name());
  }
  void on_result(const result& finished) override { tell(topic::result, to_line(finished)); }
  void on_device_lost() override {
    tell(topic::device_lost, {});
    if (this_launch().worker_socket) std::_Exit(1);
    device_lost_ = true;
  }
  void on_variant_fault(const std::string& variant, const std::string& message) override {
    if (!this_launch().worker_socket) return;
    tell(topic::variant_fault, fault_text(variant, message));
    std::_Exit(1);
  }

  void begin_job(job& j) {
    variants_ = 0;
    device_lost_ = false;
    j.on_variant_added = [this] { ++variants_; };
  }
  [[nodiscard]] bool device_lost() const { return device_lost_; }

  /// What the benchmark has printed goes first, so that a later crash cannot lose it.
  void tell(topic about, std::string_view text) const {
    flush_standard_streams();
    if (supervisor_) supervisor_->send(about, text);
  }

 private:
  const channel* supervisor_;
  // Of the present job:
  std::size_t variants_ = 0;
  bool device_lost_ = false;
};

/// Why `action` failed, or nothing.
template <class Action>
std::string failure_of(const std::string& context, Action action) {
  try {
    action();
    return {};
  } catch (const std::exception& e) {
    return context + (*e.what() != '\0' ? e.what() : "an exception without a message");
  } catch (...) {
    return context + "an exception that is not a std::exception";
  }
}

std::string introduce(const reporter& out, const plan& selected, machine& m) {
  out.tell(topic::hello, selected.digest());
  return failure_of({}, [&] {
    m.prepare(selected.needs());
    if (!selected.needs().gpu) return;
    out.tell(topic::devices, to_line(m.devices()));
    out.tell(topic::versions, to_line(m.versions()));
  });
}

std::string open_device(machine& m, int id) {
  return failure_of(format("setting up device {} failed: ", id), [&] {
    m.open(id);
    for (const auto& hook : this_runner().registered().device_setups) hook(id);
  });
}

void serve_job(reporter& out, const plan& selected, machine& m, shared_set_up& shared,
               const job_request& request) {
  job j = requested_job(selected, request);
  shared.lend_to(j, *selected.entry(request.index).benchmark);
  const runner::loan_of_ranks loan{this_runner(), j};
  out.begin_job(j);
  run_job(m, j, out);
  if (out.device_lost()) j.shared->abandon();
  if (!j.shared->empty()) out.tell(topic::sharing, {});
}

/// Passes a request on to the other ranks. If they have been lost, the cases will say so.
void pass_on(topic about, const std::string& text) {
  transport* const ranks = this_runner().ranks;
  if (!ranks) return;
  failure_of({}, [&] {
    line{*ranks}.send_to_followers(letter{letter::kind::request, about, text});
  });
}

}  // namespace

void serve(channel& supervisor, const plan& selected, machine& m) {
  reporter out{&supervisor};
  const auto finish_set_up = [&](const std::string& failure) {
    if (selected.needs().gpu) {
      out.tell(topic::startup, format("{:.0f}", nanoseconds{m.cuda_startup()}.count()));
    }
    out.tell(topic::done, failure);
  };
  pass_on(topic::hello, selected.digest());
  finish_set_up(introduce(out, selected, m));
  shared_set_up shared{m};
  while (const auto request = supervisor.receive()) {
    pass_on(request->topic, request->text);
    if (request->topic == topic::open) {
      finish_set_up(open_device(m, std::stoi(request->text)));
      continue;
    }
    if (request->topic == topic::stop_sharing) {
      shared.release();
    } else {
      serve_job(out, selected, m, shared, parse_request(request->text));
    }
    out.tell(topic::done, {});
  }
  pass_on(topic::stop_sharing, {});
  shared.release();
}

int follow_plan(transport& ranks, const plan& selected, machine& m) {
  const runner::session session{this_runner()};
  line leader{ranks};
  reporter out{nullptr};
  shared_set_up shared{m};
  const auto require = [&](const std::string& failure) {
    if (!failure.empty()) leader.give_up(format("rank {}: {}", ranks.rank(), failure));
  };
  const auto own_device = [&](int first_ranks) {
    int own = 0;
    require(failure_of({}, [&] {
      own = (first_ranks + ranks.local_rank()) % static_cast<int>(m.devices().size());
    }));
    return own;
  };
  for (;;) {
    const letter got = leader.receive(0);
    if (got.is(letter::kind::quit)) return got.open<int>().first;
    const auto [about, text] = got.open<topic>();
    if (about == topic::hello) {
      require(text == selected.digest() ? "" : "its cases or settings are not those of rank 0");
      introduce(out, selected, m);  // A missing GPU matters only if rank 0 has one.
    } else if (about == topic::open) {
      require(open_device(m, own_device(std::stoi(text))));
    } else if (about == topic::stop_sharing) {
      shared.release();
    } else {
      job_request request = parse_request(text);
      if (request.device) request.device = own_device(*request.device);
      serve_job(out, selected, m, shared, request);
    }
  }
}

void serve_supervisor(int socket, const plan& selected, machine& m) {
  // Open to the very end: the supervisor takes its closing for the end of the process.
  static auto* const supervisor = new channel{descriptor{socket}};
  // Never ended either, so that a benchmark's own call of `bench::measure` is not the outermost.
  [[maybe_unused]] static const auto* const session = new runner::session{this_runner()};
  serve(*supervisor, selected, m);
}

}  // namespace bench::detail
