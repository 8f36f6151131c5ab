#pragma once

#include "platform/context.hpp"
#include "ranks/team.hpp"

#include <bench/backend.hpp>
#include <bench/detail/body.hpp>

#include <deque>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace bench::detail {

/// The message of a variant that cannot be checked. The mistake is the benchmark's, and not its
/// own.
inline constexpr std::string_view uncleared_output =
    "the check passes before a variant is called, on the output of another; clear the output in a "
    "reset, or at the end of the check";

/// What surrounds the calls of a body.
struct hooks {
  std::vector<function<void(cudaStream_t)>> resets;
  std::vector<function<bool(cudaStream_t)>> checks;
};

/// What a benchmark arranged for all its variants.
struct fixture : hooks {
  case_resources* resources = nullptr;  ///< null without a GPU
  team* ranks = nullptr;
  cudaStream_t stream = nullptr;
  std::size_t rotation = 1;        ///< calls before the inputs repeat: a power of two
  bool rotation_is_short = false;  ///< Some inputs have too few copies to overflow L2.
  bool waits = false;
};

/// One body with its fixture: the workload that backends are given.
class case_workload final : public workload {
 public:
  /// The variant's `own` hooks take the place of the fixture's. `on_fault` may be empty.
  case_workload(const context& ctx, std::size_t variant, const body& timed, const fixture& setup,
                const hooks& own, std::function<void(const rejection&)> on_fault);

  void run(timer& t, std::size_t calls) override { run_on(fixture_.stream, t, calls); }
  void run_on(cudaStream_t other, timer& t, std::size_t calls) override;
  void flush() override;
  void synchronize() override;
  [[nodiscard]] cudaStream_t stream() const override {
    return profile_.other_stream.value_or(fixture_.stream);
  }
  [[nodiscard]] bool isolated() const override { return profile_.isolated; }
  [[nodiscard]] bool launches_graph() const override { return profile_.trace.graph_launches != 0; }
  [[nodiscard]] const bench::settings& settings() const override { return context_.config; }
  [[nodiscard]] framework_link* framework() const override { return body_.framework; }

  /// These are the observer's, the backend's and the sampler's own steps, taken on every rank.
  observation observe(const probe& asked);
  std::unique_ptr<sampler> open(backend& chosen);
  /// Returns each rank's sample. This one's conditions are left to `sample_control`.
  std::vector<report> sample(sampler& by, const sample_plan& plan, std::size_t calls);
  [[nodiscard]] team& ranks() const { return *fixture_.ranks; }

  /// Makes calls that nothing times, and does not wait for them.
  void run_untimed(std::size_t calls);
  /// How long the host took to queue each of the latest calls. Only a GPU body has this.
  [[nodiscard]] seconds latest_host_time() const { return latest_host_time_; }
  /// The longest time without a call, in the last `other_thread_patience`.
  [[nodiscard]] seconds longest_recent_pause() const;

  /// Throws if the benchmark has a check and it fails.
  void check();
  /// Makes one more call, and runs the check on it. Does nothing without a check.
  void check_again();
  [[nodiscard]] bool has_check() const { return !checks_.empty(); }
  [[nodiscard]] bool has_own_check() const { return has_check() && &checks_ != &fixture_.checks; }
  /// Runs the reset and then the check, with no call between them.
  bool passes_without_call();
  /// Settles a doubt that only the first call did the work. Passing the check shows that the latest
  /// call did too, if the check fails after a reset.
  bool check_is_conclusive();
  /// Throws if it would pass on the output that another variant has left.
  void require_cleared_output();

  /// Describes the exception that this body has caused, and reports a fault of the device.
  rejection diagnose_own();

  [[nodiscard]] const fixture& setup() const { return fixture_; }
  body_profile& profile() { return profile_; }
  /// Why no backend can time it, if the rehearsal found so.
  std::optional<rejection>& rejected() { return rejected_; }

 private:
  std::vector<report> together(order given, const team::step& take, std::string_view text = {});
  void run_here(cudaStream_t other, timer& t, std::size_t calls);
  void check_here();
  void reset();

  context context_;
  std::size_t variant_;
  const body& body_;
  const fixture& fixture_;
  const decltype(hooks::resets)& resets_;
  const decltype(hooks::checks)& checks_;
  std::function<void(const rejection&)> on_fault_;
  body_profile profile_;
  std::optional<rejection> rejected_;
  seconds latest_host_time_{};
  std::deque<seconds> recent_calls_;
  std::function<void()> before_start_;
};

}  // namespace bench::detail
