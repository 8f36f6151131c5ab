#pragma once

#define BENCH_DETAIL_JOIN(a, b) a##b
#define BENCH_DETAIL_NUMBERED(a, b) BENCH_DETAIL_JOIN(a, b)

/// Declares a variable whose only purpose is to have its initialiser run before `main`.
#define BENCH_DETAIL_AT_STARTUP \
  [[maybe_unused]] static const auto& BENCH_DETAIL_NUMBERED(bench_registered_, __COUNTER__)

/// Marks what libbench.a defines for its users. All its other symbols are hidden.
#define BENCH_DETAIL_EXPORT __attribute__((visibility("default")))
