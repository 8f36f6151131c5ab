#pragma once

#include "platform/observer.hpp"

#include <optional>
#include <vector>

// The rehearsal's reasoning, as pure functions of what it has seen so far. docs/architecture.md has
// the rules as a table.

namespace bench::detail {

/// What is given before a body is watched.
struct premises {
  bool sees_every_stream = true;
  bool traces_freely = false;
  bool serialised = false;
  bool declares_waits = false;
  bool to_be_captured = false;
  seconds timeout{2};
  std::size_t calls = 1;  ///< in each probe but the first
  seconds patience{};     ///< how long to look for other threads' work

  /// Once sampling has begun, the timer stays on its stream.
  bool may_move = true;
  std::optional<cudaStream_t> stream;
};

/// In order. The first is of the body's first call, which says little about the later ones.
using observations = std::vector<observation>;

/// None once enough is known.
std::optional<probe> next_probe(const premises& given, const observations& seen);

/// What the observations come to, once `next_probe` has no more.
struct conclusion : stream_use {
  const observation* typical = nullptr;  ///< the one that stands for the calls to come
  std::optional<cudaStream_t> other_stream;
  bool on_default_stream = false;
  std::optional<gate_obstacle> obstacle;
  const observation* obstructed = nullptr;  ///< the one that showed the obstacle
  bool no_work = false;
};
conclusion conclude(const premises& given, const observations& seen);

/// How long the GPU worked in the first call, at least. It is zero if that would mislead.
nanoseconds first_call_time(const observation& first, const observation& later);

}  // namespace bench::detail
