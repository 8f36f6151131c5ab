#pragma once

#include "schedule/context.hpp"

#include <bench/backend.hpp>
#include <bench/detail/body.hpp>

#include <optional>
#include <string>
#include <vector>

namespace bench::detail {

/// What the rehearsal learned of a body.
struct body_profile {
  seconds host_time{};

  cudaStream_t timed_on = nullptr;
  std::optional<warning> ungated;  ///< why it cannot be queued behind the gate
  bool waits_for_gpu = false;
  std::optional<stray_work> stray;
  bool hidden_work = false;
  bool launches_graph = false;
  std::optional<int> oldest_architecture;
  std::optional<memory_use> memory;
};

/// What a benchmark arranged around its body.
struct fixture {
  case_resources* resources = nullptr;  ///< null without a GPU
  cudaStream_t stream = nullptr;
  function<void(cudaStream_t)> reset;
  function<bool()> check;
  std::size_t rotation = 1;  ///< calls before the inputs repeat: a power of two
};

/// One body with its fixture: the workload that backends are given.
class subject final : public workload {
 public:
  subject(const context& where, const body& timed, const fixture& around);

  void run(timer& t, std::size_t calls) override;
  void flush() override;
  void synchronize() override;
  [[nodiscard]] cudaStream_t stream() const override { return profile_.timed_on; }
  [[nodiscard]] bool isolated() const override { return body_.manual || fixture_.reset; }
  [[nodiscard]] bool launches_graph() const override { return profile_.launches_graph; }
  [[nodiscard]] const bench::settings& settings() const override { return context_.how; }

  /// Makes calls that nothing times, and does not wait for them.
  void run_untimed(std::size_t calls);

  [[nodiscard]] const fixture& around() const { return fixture_; }
  body_profile& profile() { return profile_; }

 private:
  context context_;
  const body& body_;
  const fixture& fixture_;
  body_profile profile_;
};

}  // namespace bench::detail
