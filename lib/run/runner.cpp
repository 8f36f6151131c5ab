#include "run/runner.hpp"

#include "model/format.hpp"
#include "model/units.hpp"

#include <sys/utsname.h>

#include <ctime>
#include <utility>

namespace bench {
namespace detail {

runner::session::session(runner& owner) : owner_{owner} {
  const auto turn = owner_.take_turn();
  if (owner_.sessions_++ == 0) owner_.cancel.clear();
}

runner::session::~session() {
  const auto turn = owner_.take_turn();
  if (--owner_.sessions_ == 0) this_machine().release();
}

runner::loan_of_ranks::loan_of_ranks(runner& owner, job& j)
    : owner_{owner}, ranks_{std::exchange(owner.ranks, nullptr)} {
  j.ranks = ranks_;
  j.watch_collectives = owner.watch_collectives;
}

void runner::end_other_threads_turns() {
  // A thread that is just starting clears the request, and one that is stuck never answers it.
  for (int tries = 0; tries < 500 && !turn_.try_lock_for(seconds{0.01}); ++tries) cancel.request();
}

void runner::clear_registry() {
  const auto turn = take_turn();
  if (sessions_ != 0) throw error{"the registry cannot be cleared during a measurement"};
  // Users' destructors run after the registry's lock has been released.
  with_registry([](registry& r) { return std::exchange(r, {}); });
}

runner& this_runner() {
  // Never destroyed: users' backends and closures may hold CUDA handles, and CUDA ends first.
  static auto* const only = new runner;
  return *only;
}

run_info describe_run() {
  utsname system{};
  ::uname(&system);
  run_info run;
  run.started = format_utc(std::time(nullptr));
  run.host = static_cast<const char*>(system.nodename);
  run.command = this_launch().command.arguments;
  run.library_version = BENCH_VERSION;
  return run;
}

namespace {

void note_mistake(const std::string& mistake) {
  this_runner().with_registry([&](registry& r) { r.mistakes.push_back(mistake); });
}

template <class Map>
std::vector<std::int64_t> mapped_range(std::string_view function, std::int64_t first,
                                       std::int64_t last, std::int64_t step, Map map) {
  try {
    std::vector<std::int64_t> values(range_length(first, last, step));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = map(range_value(first, step, i));
    return values;
  } catch (const usage_error& e) {
    note_mistake(format("bench::{}({}, {}, {}): {}", function, first, last, step, e.what()));
    return {};
  }
}

}  // namespace
}  // namespace detail

in_step::in_step(transport& ranks) : outer_{std::exchange(detail::this_runner().ranks, &ranks)} {}

in_step::~in_step() { detail::this_runner().ranks = outer_; }

std::vector<std::int64_t> range(std::int64_t first, std::int64_t last, std::int64_t step) {
  return detail::mapped_range("range", first, last, step, [](std::int64_t v) { return v; });
}

std::vector<std::int64_t> powers_of_two(int first, int last, int step) {
  return detail::mapped_range("powers_of_two", first, last, step, detail::power_of_two);
}

benchmark add(std::string_view name, detail::function<void(state&)> function,
              detail::build_flags build) {
  detail::definition added{std::string{name}, std::move(function)};
  added.build = std::move(build);
  return detail::this_runner().with_registry(
      [&](auto& r) { return benchmark{r.benchmarks.emplace_back(std::move(added))}; });
}

bool on_device_setup(detail::function<void(int device)> hook) {
  detail::this_runner().with_registry([&](auto& r) { r.device_setups.push_back(std::move(hook)); });
  return true;
}

bool add_backend(std::unique_ptr<backend> added) {
  if (added) {
    detail::this_runner().with_registry([&](auto& r) { r.backends.push_back(std::move(added)); });
  } else {
    detail::note_mistake("bench::add_backend was given a null pointer");
  }
  return true;
}

}  // namespace bench
