#include "run/worker.hpp"

#include "io/json.hpp"
#include "model/format.hpp"
#include "process/console.hpp"
#include "run/runner.hpp"

#include <cstdlib>
#include <iterator>
#include <sstream>

namespace bench::detail {
namespace {

class reporter final : public job_observer {
 public:
  explicit reporter(const channel& supervisor) : supervisor_{&supervisor} {}

  void on_backend(const backend& starting) override { tell(topic::backend, starting.name()); }
  void on_result(const result& finished) override { tell(topic::result, to_line(finished)); }
  void on_device_lost() override {
    tell(topic::device_lost, {});
    if (this_launch().worker_socket) std::_Exit(1);
  }

  /// What the benchmark has printed goes first, so that a later crash cannot lose it.
  void tell(topic about, std::string_view text) const {
    flush_standard_streams();
    supervisor_->send(about, text);
  }

 private:
  const channel* supervisor_;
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

}  // namespace

job requested_job(const plan& selected, const std::string& request) {
  std::istringstream words{request};
  std::size_t index = 0;
  int device = -1;
  std::uint64_t layout_seed = 0;
  words >> index >> device >> layout_seed;
  job j = selected.make_job(index, device < 0 ? std::nullopt : std::optional{device},
                            {std::istream_iterator<std::size_t>{words}, {}});
  j.layout_seed = layout_seed;
  j.cancel = &this_runner().cancel;
  return j;
}

void serve(channel& supervisor, const plan& selected, machine& m) {
  reporter out{supervisor};
  const auto finish_set_up = [&](const std::string& failure) {
    if (selected.needs().gpu) {
      out.tell(topic::startup, format("{:.0f}", nanoseconds{m.cuda_startup()}.count()));
    }
    out.tell(topic::done, failure);
  };
  finish_set_up(introduce(out, selected, m));
  while (const auto request = supervisor.receive()) {
    if (request->topic == topic::open) {
      finish_set_up(open_device(m, std::stoi(request->text)));
    } else {
      run_job(m, requested_job(selected, request->text), out);
      out.tell(topic::done, {});
    }
  }
}

void work_and_exit(int socket, const plan& selected, machine& m) {
  // Open to the very end: the supervisor takes its closing for the end of the process.
  static auto* const supervisor = new channel{descriptor{socket}};
  // Never ended either, so that a benchmark's own call of `bench::measure` is not the outermost.
  const runner::session session{this_runner()};
  serve(*supervisor, selected, m);
  std::exit(0);  // not _Exit: profilers and users' own logs are written by exit handlers
}

}  // namespace bench::detail
