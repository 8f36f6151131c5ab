#pragma once

#define BENCH_DETAIL_JOIN(a, b) a##b
#define BENCH_DETAIL_NUMBERED(a, b) BENCH_DETAIL_JOIN(a, b)

/// Declares a variable whose only purpose is to have its initialiser run before `main`.
#define BENCH_DETAIL_AT_STARTUP \
  [[maybe_unused]] static const auto& BENCH_DETAIL_NUMBERED(bench_registered_, __COUNTER__)

#ifdef __CUDACC_DEBUG__
#define BENCH_DETAIL_DEVICE_DEBUG true
#else
#define BENCH_DETAIL_DEVICE_DEBUG false
#endif

#ifdef __CUDA_ARCH_LIST__
#define BENCH_DETAIL_ARCHITECTURES __CUDA_ARCH_LIST__
#else
#define BENCH_DETAIL_ARCHITECTURES
#endif
