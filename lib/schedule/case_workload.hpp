#pragma once

#include "schedule/context.hpp"

#include <bench/backend.hpp>
#include <bench/detail/body.hpp>

#include <optional>

namespace bench::detail {

/// What a benchmark arranged around its body.
struct fixture {
  case_resources* resources = nullptr;  ///< null without a GPU
  cudaStream_t stream = nullptr;
  function<void(cudaStream_t)> reset;
  function<bool()> check;
  std::size_t rotation = 1;  ///< calls before the inputs repeat: a power of two
};

/// One body with its fixture: the workload that backends are given.
class case_workload final : public workload {
 public:
  case_workload(const context& ctx, const body& timed, const fixture& setup);

  void run(timer& t, std::size_t calls) override;
  void flush() override;
  void synchronize() override;
  [[nodiscard]] cudaStream_t stream() const override {
    return profile_.other_stream.value_or(fixture_.stream);
  }
  [[nodiscard]] bool isolated() const override { return profile_.isolated; }
  [[nodiscard]] bool launches_graph() const override { return profile_.launches_graph; }
  [[nodiscard]] const bench::settings& settings() const override { return context_.config; }

  /// Makes calls that nothing times, and does not wait for them.
  void run_untimed(std::size_t calls);
  /// Throws if the benchmark has a check and it fails.
  void check(const char* message = "the check failed: the body's output is wrong") const;

  [[nodiscard]] const fixture& setup() const { return fixture_; }
  body_profile& profile() { return profile_; }
  /// Why no backend can time it, if the rehearsal found so.
  std::optional<rejection>& rejected() { return rejected_; }

 private:
  context context_;
  const body& body_;
  const fixture& fixture_;
  body_profile profile_;
  std::optional<rejection> rejected_;
};

}  // namespace bench::detail
