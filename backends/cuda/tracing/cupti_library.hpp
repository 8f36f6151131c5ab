#pragma once

#include "cuda/runtime/shared_library.hpp"
#include "model/failure.hpp"

#include <cupti.h>

#include <string>

namespace bench::detail {

struct cupti_error : failure {
  explicit cupti_error(const std::string& message) : failure{failure_cause::tracing, message} {}
};

/// CUPTI, loaded at run time. Call it through the macros below.
class cupti_library {
 public:
  cupti_library();

  template <class Function, class... Args>
  CUptiResult call(const char* name, Args... args) const noexcept {
    auto* const function = library_.find<Function>(name);
    return function ? function(args...) : CUPTI_ERROR_API_NOT_IMPLEMENTED;
  }

  /// Throws `cupti_error`, with the remedy where one is known.
  void check(CUptiResult status, const char* name) const;

  /// CUPTI asks for the profiler's libraries by bare name, which fails unless they are on the
  /// search path or loaded already.
  void load_profiler() const;

  [[nodiscard]] std::string path() const { return library_.path(); }

 private:
  shared_library library_;
};

}  // namespace bench::detail

#define BENCH_TRY_CUPTI(library, function, ...) \
  (library).call<decltype(function)>(#function, __VA_ARGS__)
#define BENCH_CUPTI(library, function, ...) \
  (library).check(BENCH_TRY_CUPTI(library, function, __VA_ARGS__), #function)
