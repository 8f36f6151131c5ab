#pragma once

#include <bench/detail/macros.hpp>

#include <stdexcept>

namespace bench {

/// The base of everything libbench throws. Inside a case it fails the result, with `what()` as the
/// message.
class BENCH_DETAIL_EXPORT error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bad arguments, a bad input file or a badly formed benchmark: exit status 2.
class BENCH_DETAIL_EXPORT usage_error : public error {
 public:
  using error::error;
};

/// Thrown by a backend that cannot time this body. The result is `unsupported`, not `failed`.
class BENCH_DETAIL_EXPORT unsupported : public error {
 public:
  using error::error;
};

}  // namespace bench
