#include "body.hpp"

#include "bindings.hpp"
#include "driver.hpp"

#include <memory>
#include <utility>

namespace bench::python {
namespace {

/// Returns what the last call does.
nb::object call(const nb::callable& function, std::size_t calls) {
  nb::object returned = nb::none();
  run_users_code([&] {
    for (; calls > 1; --calls) function();
    if (calls != 0) returned = function();
  });
  return returned;
}

/// A collection can outlast the gate, and a finaliser can break a capture.
class collector_paused {
 public:
  collector_paused() = default;
  collector_paused(const collector_paused&) = delete;
  collector_paused& operator=(const collector_paused&) = delete;
  ~collector_paused() {
    if (was_enabled_) PyGC_Enable();
  }

 private:
  bool was_enabled_ = PyGC_Disable() != 0;
};

/// Python looks at whether a collection is due when a container is allocated, and since 3.12 it
/// then waits for the next check of signals. Empty sets, unlike lists, are never recycled.
void collect_if_due() {
  const nb::set container;
  raise_pending_signals();
}

/// Makes a batch of calls. It holds the GIL only for the calls themselves, so other Python threads
/// run while the timer waits for the GPU. The first batch, and any that is captured, goes through
/// the `Body`, which prepares the frameworks for it.
class python_body final : public detail::framework_link {
 public:
  python_body(const nb::callable& body, const nb::callable& describe, bool has_gpu)
      : function_{nb::borrow<nb::callable>(body.attr("fn")), describe},
        body_{body, describe},
        has_gpu_{has_gpu} {}

  void run_batch(cudaStream_t stream, timer& t, std::size_t calls) {
    // A first call may be what loads the driver.
    if (batches_++ < 2) driver_ = {};
    has_gpu_ ? run_for_gpu(stream, t, calls) : run_for_host(t, calls);
  }

  bool begin_capture(cudaStream_t stream) override {
    return body_.with_gil([&](const nb::callable& body) {
      return nb::cast<bool>(body.attr("begin_capture")(reinterpret_cast<std::uintptr_t>(stream)));
    });
  }

  void* end_capture() noexcept override try {
    return body_.with_gil([](const nb::callable& body) {
      const collector_paused paused;
      return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(body.attr("end_capture")()));
    });
  } catch (const std::exception&) {
    return nullptr;
  }

  std::size_t runtime() override {
    return body_.with_gil(
        [](const nb::callable& body) { return nb::cast<std::size_t>(body.attr("runtime")); });
  }

  bool only_launches() override {
    return body_.with_gil(
        [](const nb::callable& body) { return nb::cast<bool>(body.attr("only_launches")()); });
  }

  bool label_next_call() override {
    return labels_ = body_.with_gil([](const nb::callable& body) {
      return nb::cast<bool>(body.attr("has_operators")());
    });
  }

 private:
  /// Starting and stopping this timer may wait for the GPU.
  void run_for_gpu(cudaStream_t stream, timer& t, std::size_t calls) {
    function_.with_gil([](const nb::callable& /*function*/) { collect_if_due(); });
    t.start();
    const auto captured =
        driver_.is_capturing(stream) ? reinterpret_cast<std::uintptr_t>(stream) : 0;
    function_.with_gil([&](const nb::callable& function) { run(function, calls, captured); });
    t.stop();
  }

  /// The scheduler takes a case without a GPU for host code, but a Python function may launch.
  /// The wait for the GIL, which is 5 ms if another thread is busy, stays out of the time.
  void run_for_host(timer& t, std::size_t calls) {
    driver_.synchronize();
    function_.with_gil([&](const nb::callable& function) {
      collect_if_due();
      t.start();
      run(function, calls, 0);
    });
    driver_.synchronize();
    t.stop();
  }

  /// `captured` is the handle of the stream that is being captured, or zero.
  void run(const nb::callable& function, std::size_t calls, std::uintptr_t captured) {
    const collector_paused paused;
    if (std::exchange(labels_, false)) {
      body_.with_gil([&](const nb::callable& body) { body.attr("call_labelled")(); });
    } else if (captured == 0 && batches_ > 1) {
      call(function, calls);
    } else {
      body_.with_gil([&](const nb::callable& body) { body(calls, captured); });
    }
  }

  callback function_;
  callback body_;
  bool has_gpu_;
  loaded_driver driver_;
  std::size_t batches_ = 0;
  bool labels_ = false;
};

}  // namespace

detail::body make_body(const nb::callable& body, const nb::callable& describe, bool has_gpu) {
  const auto made = std::make_shared<python_body>(body, describe, has_gpu);
  const auto run = [made](cudaStream_t stream, timer& t, std::size_t calls) {
    made->run_batch(stream, t, calls);
  };
  return {run, /*takes_stream=*/has_gpu, /*manual=*/false, made.get()};
}

void bind_body(nb::module_& module) {
  module.def("call", call);
  module.def("is_capturing",
             [](std::uintptr_t stream) { return loaded_driver{}.is_capturing(to_stream(stream)); });
  module.def("begin_capture",
             [](std::uintptr_t stream) { loaded_driver{}.begin_capture(to_stream(stream)); });
}

}  // namespace bench::python
