#pragma once

#include <bench/detail/compat.hpp>
#include <bench/sampling.hpp>
#include <nvbench/named_values.cuh>

#include <map>
#include <memory>
#include <string>
#include <utility>

namespace nvbench {
namespace detail {
class criterion_rule;
}

using criterion_params = named_values;

/// A stopping rule that is told each sample, in seconds.
class stopping_criterion_base {
 public:
  stopping_criterion_base(std::string name, criterion_params defaults)
      : m_name{std::move(name)}, m_params{std::move(defaults)} {}
  virtual ~stopping_criterion_base() = default;

  [[nodiscard]] const std::string& get_name() const { return m_name; }
  [[nodiscard]] const criterion_params& get_params() const { return m_params; }

 protected:
  virtual void do_initialize() = 0;
  virtual void do_add_measurement(float64_t seconds) = 0;
  virtual bool do_is_finished() = 0;

  // Existing subclasses use these by name.
  std::string m_name;
  criterion_params m_params;

 private:
  friend class detail::criterion_rule;
};

namespace detail {

/// Runs a registered criterion as a libbench stopping rule. The name is looked up on first use,
/// because another file may register it later than the benchmark.
class criterion_rule {
 public:
  criterion_rule(std::string name, criterion_params overrides)
      : name_{std::move(name)}, overrides_{std::move(overrides)} {}

  template <class Criterion>
  static bool add() {
    const std::string name = Criterion{}.get_name();
    factories()[name] = [] { return owner{std::make_unique<Criterion>()}; };
    ::bench::detail::compat::note_criterion(name, [name] { return criterion_rule{name, {}}; });
    return true;
  }

  bool operator()(const ::bench::sampling_progress& progress) {
    // One rule serves every result of its benchmark; a count that has not grown is a new result.
    if (!criterion_ || progress.count <= told_) restart();
    for (; told_ < progress.count; ++told_) {
      criterion_->do_add_measurement(progress.samples_ns[told_] * 1e-9);
    }
    return criterion_->do_is_finished();
  }

 private:
  using owner = std::unique_ptr<stopping_criterion_base>;

  static std::map<std::string, owner (*)()>& factories() {
    static std::map<std::string, owner (*)()> by_name;
    return by_name;
  }

  void restart() {
    const auto factory = factories().find(name_);
    if (factory == factories().end()) {
      throw ::bench::error{"no stopping criterion is registered as '" + name_ + "'"};
    }
    criterion_ = factory->second();
    for (const auto& key : overrides_.get_names()) {
      criterion_->m_params.set_value(key, overrides_.get_value(key));
    }
    criterion_->do_initialize();
    told_ = 0;
  }

  std::string name_;
  criterion_params overrides_;
  owner criterion_;
  std::size_t told_ = 0;
};

}  // namespace detail
}  // namespace nvbench

#define NVBENCH_REGISTER_CRITERION(type)                              \
  [[maybe_unused]] static const bool bench_nvbench_criterion_##type = \
      ::nvbench::detail::criterion_rule::add<type>()
