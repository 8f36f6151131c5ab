#pragma once

#include <bench/sampling.hpp>

#include <algorithm>
#include <cstddef>

/// The numbers by which the scheduler decides, each with its reason. Those of the statistics are in
/// stats/estimate.cpp, and those that describe a GPU stand beside the code that reads it.
namespace bench::detail::thresholds {

// In general.

/// A mishap that happens fewer times than this is put down to the host being descheduled.
inline constexpr std::size_t repeatedly = 3;
/// No part of a measurement other than sampling may take more than this share of the time-out.
inline constexpr double budget_share = 0.25;
/// A call this long neither overlaps nor disturbs its neighbour noticeably, so it is timed alone.
/// It is also worth keeping as a sample if it was made as a pilot.
inline constexpr seconds long_call{500e-6};
/// A call this slow is made as seldom as possible, and its caches no longer matter.
inline constexpr seconds slow_call{0.05};

// The gate.

/// This is longer than the host is usually descheduled, and short enough to lose a few times.
inline constexpr seconds shortest_gate{0.02};
/// CUPTI holds the first call of a recording up: by 12 to 16 ms, for a layer of a transformer.
inline constexpr seconds first_recording{0.02};
/// A GPU that drives a display kills kernels at about two seconds.
inline constexpr seconds longest_gate{1.5};
/// A result may lose this much time to an expiring gate before it does without the gate.
inline constexpr seconds expiry_allowance{0.25};
/// A call that overfills the launch queue is gated in parts of at most this many launches. Two fit
/// the queue together, and the seam between them is a few parts in a thousand of the quickest.
inline constexpr std::size_t largest_part = 400;
/// A sample below this share of the timer's overhead held no work. With nothing between them, two
/// events are closer than the overhead that they add to a kernel.
inline constexpr double empty_share = 0.75;

// Work on other streams.

/// Samples that leave work running are investigated once there is one in this many. Host jitter
/// alone makes a device seem busy less often.
inline constexpr std::size_t suspicious_one_in = 50;
/// An investigation lasts long enough for this many occurrences, and so finds a real one 98% of the
/// time.
inline constexpr std::size_t awaited_occurrences = 4;
/// Work that a body hands to another thread is waited for at least this long.
inline constexpr seconds other_thread_patience{0.0015};

// Batches.

/// A batch this long makes what remains of the timer's error a few parts in ten thousand.
inline constexpr seconds batch_target{100e-6};
/// A quarter of the launch queue, so that a call of a few kernels fits.
inline constexpr std::size_t largest_gpu_batch = 256;
/// A call that takes this long to queue limits a batch to eight, so it is watched a second time.
inline constexpr seconds doubtful_host_time{0.001};
/// The launch phase alone moves a sample by this much.
inline constexpr nanoseconds phase_swing{1000};
/// A batch of this many host calls that is still too short has been optimised away.
inline constexpr std::size_t largest_host_batch = std::size_t{1} << 26;
/// The precision floor suits a GPU's timers. A batch on the host resolves a call of a nanosecond,
/// so there the floor is at most this share of the time.
inline constexpr double widest_host_floor = 0.05;

// Rested sampling.

/// Warm-up is judged on this many samples at first, which is the default minimum of a result.
inline constexpr std::size_t first_window = 10;
/// Once the launch phases are covered, the default precision gives way to this half-width for a
/// sample of this length. Its standard error is then below the scatter between processes, which
/// more samples would not shrink.
constexpr nanoseconds precision_between_processes(nanoseconds sample) {
  return std::clamp(0.015 * sample, nanoseconds{150}, nanoseconds{500});
}
/// A speed-up is worth having only if its interval is this much narrower than those of the times.
inline constexpr double speedup_precision_share = 0.4;
/// However many variants there are, a case ends after this many time-outs.
inline constexpr double time_outs_per_case = 10;

// Bodies that are timed without the gate.

/// The host's jitter is in every sample, and differs between processes by more than this. So the
/// default precision gives way to it after `ungated_patience`.
inline constexpr double ungated_precision_percent = 2;
/// This much sampling spans several of the host's scheduling ticks. As much again may be spent on
/// tracing calls for the time that the GPU is busy.
inline constexpr seconds ungated_patience{0.01};

// Calls that differ.

/// Calls have kept getting slower once a gated time has risen by this share.
inline constexpr double drift_share = 0.15;
/// A host's own speed wanders by up to this share.
inline constexpr double host_drift_share = 0.5;

/// A sample this many times the usual time is a slow call. Noise on a GPU is far smaller.
inline constexpr double slow_call_factor = 1.5;
/// In a batch the other calls dilute a slow one, and the noise with it.
inline constexpr double slow_batch_factor = 1.2;
/// Slow calls matter once they move the mean by this share, which is ten times the default
/// precision.
inline constexpr double slow_call_share = 0.05;
/// A body is given this many calls in which to repeat itself.
inline constexpr std::size_t longest_period = 64;
/// A first call is slower for its cold caches and a low clock, but by less than this factor and by
/// less than `batch_target`.
inline constexpr double first_call_factor = 8;
/// Handing work to a copy engine, sending a kernel's arguments or recording the body's own events
/// delays the timer's event by less than this.
inline constexpr seconds longest_hand_over{8e-6};
/// A healthy short call would need a few hundred samples at most to reach the default precision.
inline constexpr double doubtful_sample_count = 1000;

// Clocks.

/// A reading is good to about 0.2%, and one step of an H100's clock is 0.76%.
inline constexpr double rested_share = 0.992;
/// An H100 runs two steps above its maximum just after heavy load, and may idle one step above it
/// for many seconds. Only the first is worth waiting out.
inline constexpr double overshoot_share = 1.011;
/// A sudden load makes the clock dip for about as long as the first of these. The driver moves it
/// at intervals of milliseconds.
inline constexpr seconds shortest_clock_poll{100e-6};
inline constexpr seconds longest_clock_poll{0.002};
/// A power-limited clock touches its top now and then long before it stays there. So a clock has
/// recovered only once it has been good for as long as it was off, or for this long.
inline constexpr seconds steady_clock_time{0.02};
/// A clock that hovers at a limit gives shorter runs of good readings than this.
inline constexpr std::size_t steady_readings = 50;
/// A GPU recovers from heavy load in about 0.3 s. One that takes this long is not waited for again.
/// If nothing is holding its clock down, half of this shows that the clock has settled lower.
inline constexpr seconds longest_recovery{1};

// The limit.

/// Samples of one reference kernel, of which the quickest counts. Noise is a small part of a long
/// kernel's time, and a coarse timer has to be averaged.
constexpr std::size_t reference_samples(bool long_kernel, nanoseconds tick) {
  if (long_kernel) return 2;
  return tick > nanoseconds{100} ? 16 : 4;
}
/// The timer's overhead has settled by this batch, so the result's own calibration serves.
inline constexpr std::size_t largest_reference_batch = 16;
/// A reference time is used again unless it was taken below this share of a result's clock.
inline constexpr double reference_clock_share = 0.98;
/// So few bytes may be a kernel's arguments or a flag, which cost no more than its launch.
inline constexpr double negligible_bytes = 1024;
/// Bytes that add less than this share to the time of a launch are not what sets the limit.
inline constexpr double minor_share = 0.25;

// Sustained load.

/// This much load between two samples keeps the GPU busy 98% of the time.
inline constexpr seconds burst{0.005};
/// A body that keeps the GPU busy for less of the time than this is not a continuous load.
inline constexpr double least_busy = 0.8;

// Several ranks.

/// A rank may be this late, since a first call may compile. NCCL's time-out in PyTorch is as long.
inline constexpr seconds rank_patience{600};
/// Once a rank has failed, one that is this much later is taken to wait for it in a collective.
inline constexpr seconds grace_after_failure{10};
/// The first exchanges of a connection are slow, and these many have a usual median.
inline constexpr std::size_t clock_comparisons = 9;
/// A common start is set no further ahead, so that it comes well within the shortest gate.
inline constexpr std::chrono::milliseconds longest_notice{2};

}  // namespace bench::detail::thresholds
