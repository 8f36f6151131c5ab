#pragma once

#include <type_traits>
#include <utility>

namespace bench::detail {

template <class Signature>
class function;

/// An owning, move-only callable. <functional> would add a fifth to a benchmark's compile time.
template <class R, class... Args>
class function<R(Args...)> {
 public:
  function() = default;

  template <class F, class = std::enable_if_t<!std::is_same_v<F, function>>>
  function(F callable) : target_{new holder<F>{std::move(callable)}} {}

  function(function&& other) noexcept : target_{std::exchange(other.target_, nullptr)} {}
  function& operator=(function&& other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~function() { delete target_; }

  explicit operator bool() const noexcept { return target_ != nullptr; }
  R operator()(Args... args) const { return target_->call(std::forward<Args>(args)...); }

 private:
  struct target {
    virtual ~target() = default;
    virtual R call(Args... args) = 0;
  };

  template <class F>
  struct holder final : target {
    explicit holder(F&& f) : callable(std::move(f)) {}
    R call(Args... args) override { return static_cast<R>(callable(std::forward<Args>(args)...)); }
    F callable;
  };

  target* target_ = nullptr;
};

}  // namespace bench::detail
