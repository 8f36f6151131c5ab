#pragma once

#include "platform/context.hpp"

#include <bench/backend.hpp>
#include <bench/detail/body.hpp>

#include <functional>
#include <optional>

namespace bench::detail {

/// What surrounds the calls of a body. Either may be empty.
struct hooks {
  function<void(cudaStream_t)> reset;
  function<bool()> check;
};

/// What a benchmark arranged for all its variants.
struct fixture : hooks {
  case_resources* resources = nullptr;  ///< null without a GPU
  cudaStream_t stream = nullptr;
  std::size_t rotation = 1;  ///< calls before the inputs repeat: a power of two
  bool waits = false;
};

/// One body with its fixture: the workload that backends are given.
class case_workload final : public workload {
 public:
  /// The variant's `own` hooks take the place of the fixture's. `on_fault` may be empty.
  case_workload(const context& ctx, const body& timed, const fixture& setup, const hooks& own,
                std::function<void(const rejection&)> on_fault);

  void run(timer& t, std::size_t calls) override { run_on(fixture_.stream, t, calls); }
  void run_on(cudaStream_t other, timer& t, std::size_t calls) override;
  void flush() override;
  void synchronize() override;
  [[nodiscard]] cudaStream_t stream() const override {
    return profile_.other_stream.value_or(fixture_.stream);
  }
  [[nodiscard]] bool isolated() const override { return profile_.isolated; }
  [[nodiscard]] bool launches_graph() const override { return profile_.trace.only_graphs(); }
  [[nodiscard]] const bench::settings& settings() const override { return context_.config; }

  /// Makes calls that nothing times, and does not wait for them.
  void run_untimed(std::size_t calls);
  /// Throws if the benchmark has a check and it fails.
  void check() const;
  /// Makes one more call, and runs the check on it. Does nothing without a check.
  void check_again();
  /// Whether passing the check shows that the latest call did its work. It does if a reset has
  /// cleared the output of earlier ones.
  [[nodiscard]] bool check_is_conclusive() const { return check_ && reset_; }
  /// Whether it has the check that all variants share, and no reset to keep their outputs apart.
  [[nodiscard]] bool check_is_weak() const {
    return check_ && &check_ == &fixture_.check && !reset_;
  }
  /// Describes the exception that this body has caused, and reports a fault of the device.
  rejection diagnose_own();

  [[nodiscard]] const fixture& setup() const { return fixture_; }
  body_profile& profile() { return profile_; }
  /// Why no backend can time it, if the rehearsal found so.
  std::optional<rejection>& rejected() { return rejected_; }

 private:
  context context_;
  const body& body_;
  const fixture& fixture_;
  const function<void(cudaStream_t)>& reset_;
  const function<bool()>& check_;
  std::function<void(const rejection&)> on_fault_;
  body_profile profile_;
  std::optional<rejection> rejected_;
};

}  // namespace bench::detail
