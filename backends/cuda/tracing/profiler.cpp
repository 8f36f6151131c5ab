#include "cuda/tracing/recording.hpp"

#include "observe/warnings.hpp"

#include <cuda.h>

// The header came with the second update of 12.6.
#if CUDA_VERSION >= 12060 && __has_include(<cupti_range_profiler.h>)

#include "cuda/runtime/cuda.hpp"

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <cstddef>

/// A zeroed parameter block of the profiler API. Its size runs to the last field that is used,
/// since an older CUPTI refuses the larger size that newer headers would give.
#define BENCH_PARAMS(type, name, last_field)                    \
  padded<type> name{}; /* NOLINT(bugprone-macro-parentheses) */ \
  (name).structSize = offsetof(type, last_field) + sizeof(decltype(type::last_field))

namespace bench::detail {
namespace {

using image = std::vector<std::uint8_t>;

/// Leaves zeros where a newer CUPTI has appended fields, and has one size under all headers.
template <class Params>
struct padded : Params {
  std::array<std::byte, 256 - sizeof(Params)> room;
};

/// The host's half of the profiler: turns metric names into a configuration, and counts into
/// values.
class metric_evaluator {
 public:
  metric_evaluator(const cupti_library& cupti, int device) : cupti_{cupti} {
    BENCH_PARAMS(CUpti_Profiler_Initialize_Params, initialize, pPriv);
    BENCH_CUPTI(cupti_, cuptiProfilerInitialize, &initialize);
    BENCH_PARAMS(CUpti_Device_GetChipName_Params, chip, pChipName);
    chip.deviceIndex = static_cast<std::size_t>(device);
    BENCH_CUPTI(cupti_, cuptiDeviceGetChipName, &chip);

    BENCH_PARAMS(CUpti_Profiler_GetCounterAvailability_Params, available,
                 pCounterAvailabilityImage);
    BENCH_CUPTI(cupti_, cuptiProfilerGetCounterAvailability, &available);
    availability_.resize(available.counterAvailabilityImageSize);
    available.pCounterAvailabilityImage = availability_.data();
    BENCH_CUPTI(cupti_, cuptiProfilerGetCounterAvailability, &available);

    BENCH_PARAMS(CUpti_Profiler_Host_Initialize_Params, host, pHostObject);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
    host.pChipName = chip.pChipName;
    host.pCounterAvailabilityImage = availability_.data();
    BENCH_CUPTI(cupti_, cuptiProfilerHostInitialize, &host);
    host_ = host.pHostObject;
  }
  metric_evaluator(const metric_evaluator&) = delete;
  metric_evaluator& operator=(const metric_evaluator&) = delete;
  ~metric_evaluator() {
    BENCH_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, done, pHostObject);
    done.pHostObject = host_;
    BENCH_TRY_CUPTI(cupti_, cuptiProfilerHostDeinitialize, &done);
  }

  /// False if this GPU has no such metric.
  bool add(const char* name) {
    BENCH_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, metric, numMetrics);
    metric.pHostObject = host_;
    metric.ppMetricNames = &name;
    metric.numMetrics = 1;
    if (BENCH_TRY_CUPTI(cupti_, cuptiProfilerHostConfigAddMetrics, &metric) != CUPTI_SUCCESS) {
      return false;
    }
    names_.push_back(name);
    return true;
  }

  std::vector<const char*>& names() { return names_; }

  image configuration() {
    BENCH_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size, configImageSize);
    size.pHostObject = host_;
    BENCH_CUPTI(cupti_, cuptiProfilerHostGetConfigImageSize, &size);
    image config(size.configImageSize);
    BENCH_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, get, pConfigImage);
    get.pHostObject = host_;
    get.configImageSize = config.size();
    get.pConfigImage = config.data();
    BENCH_CUPTI(cupti_, cuptiProfilerHostGetConfigImage, &get);
    return config;
  }

  std::vector<double> evaluate(const image& counts, std::size_t range) {
    std::vector<double> values(names_.size());
    BENCH_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, params, pMetricValues);
    params.pHostObject = host_;
    params.pCounterDataImage = counts.data();
    params.counterDataImageSize = counts.size();
    params.rangeIndex = range;
    params.ppMetricNames = names_.data();
    params.numMetrics = names_.size();
    params.pMetricValues = values.data();
    BENCH_CUPTI(cupti_, cuptiProfilerHostEvaluateToGpuValues, &params);
    return values;
  }

 private:
  const cupti_library& cupti_;
  image availability_;
  CUpti_Profiler_Host_Object* host_ = nullptr;
  std::vector<const char*> names_;
};

/// The device's half: the call is repeated, reset and flush included, until the hardware has been
/// through every counter.
class range_profiler final : private timer {
 public:
  range_profiler(const cupti_library& cupti, workload& work, const counting& asked)
      : cupti_{cupti}, work_{work}, asked_{asked} {
    BENCH_PARAMS(CUpti_RangeProfiler_Enable_Params, enable, pRangeProfilerObject);
    BENCH_DRIVER(cuCtxGetCurrent)(&enable.ctx);
    BENCH_CUPTI(cupti_, cuptiRangeProfilerEnable, &enable);
    profiler_ = enable.pRangeProfilerObject;
  }
  range_profiler(const range_profiler&) = delete;
  range_profiler& operator=(const range_profiler&) = delete;
  ~range_profiler() {
    BENCH_PARAMS(CUpti_RangeProfiler_Disable_Params, disable, pRangeProfilerObject);
    disable.pRangeProfilerObject = profiler_;
    BENCH_TRY_CUPTI(cupti_, cuptiRangeProfilerDisable, &disable);
  }

  const image& count(metric_evaluator& metrics) {
    allocate_counts(metrics.names());
    config_ = metrics.configuration();
    BENCH_PARAMS(CUpti_RangeProfiler_SetConfig_Params, set, targetNestingLevel);
    set.pRangeProfilerObject = profiler_;
    set.configSize = config_.size();
    set.pConfig = config_.data();
    set.counterDataImageSize = counts_.size();
    set.pCounterDataImage = counts_.data();
    set.range = asked_.launches ? CUPTI_AutoRange : CUPTI_UserRange;
    set.replayMode = CUPTI_UserReplay;
    set.maxRangesPerPass = most_ranges();
    set.numNestingLevels = set.minNestingLevel = set.targetNestingLevel = 1;
    BENCH_CUPTI(cupti_, cuptiRangeProfilerSetConfig, &set);

    while (!all_passes_made_) work_.run(*this, 1);

    BENCH_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode, numOfRangeDropped);
    decode.pRangeProfilerObject = profiler_;
    BENCH_CUPTI(cupti_, cuptiRangeProfilerDecodeData, &decode);
    if (!asked_.launches) return counts_;

    BENCH_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info, numTotalRanges);
    info.pCounterDataImage = counts_.data();
    info.counterDataImageSize = counts_.size();
    BENCH_CUPTI(cupti_, cuptiRangeProfilerGetCounterDataInfo, &info);
    if (info.numTotalRanges != asked_.launches) {
      throw cupti_error{"the profiler saw other launches than the trace, so none can be named"};
    }
    return counts_;
  }

 private:
  /// There is room for one launch too many, so that such a launch is noticed.
  [[nodiscard]] std::size_t most_ranges() const { return asked_.launches.value_or(0) + 1; }

  void allocate_counts(std::vector<const char*>& names) {
    BENCH_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size, counterDataSize);
    size.pRangeProfilerObject = profiler_;
    size.pMetricNames = names.data();
    size.numMetrics = names.size();
    size.maxNumOfRanges = size.maxNumRangeTreeNodes = static_cast<std::uint32_t>(most_ranges());
    BENCH_CUPTI(cupti_, cuptiRangeProfilerGetCounterDataSize, &size);
    counts_.resize(size.counterDataSize);
    BENCH_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, initialize, pCounterData);
    initialize.pRangeProfilerObject = profiler_;
    initialize.counterDataSize = counts_.size();
    initialize.pCounterData = counts_.data();
    BENCH_CUPTI(cupti_, cuptiRangeProfilerCounterDataImageInitialize, &initialize);
  }

  void start() override {
    if (asked_.flushed) work_.flush();
    work_.synchronize();
    BENCH_PARAMS(CUpti_RangeProfiler_Start_Params, begin, pRangeProfilerObject);
    begin.pRangeProfilerObject = profiler_;
    BENCH_CUPTI(cupti_, cuptiRangeProfilerStart, &begin);
    if (asked_.launches) return;
    BENCH_PARAMS(CUpti_RangeProfiler_PushRange_Params, push, pRangeName);
    push.pRangeProfilerObject = profiler_;
    push.pRangeName = "call";
    BENCH_CUPTI(cupti_, cuptiRangeProfilerPushRange, &push);
  }

  void stop() override {
    work_.synchronize();
    if (!asked_.launches) {
      BENCH_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop, pRangeProfilerObject);
      pop.pRangeProfilerObject = profiler_;
      BENCH_CUPTI(cupti_, cuptiRangeProfilerPopRange, &pop);
    }
    BENCH_PARAMS(CUpti_RangeProfiler_Stop_Params, end, isAllPassSubmitted);
    end.pRangeProfilerObject = profiler_;
    BENCH_CUPTI(cupti_, cuptiRangeProfilerStop, &end);
    all_passes_made_ = end.isAllPassSubmitted != 0;
  }

  const cupti_library& cupti_;
  workload& work_;
  const counting& asked_;
  CUpti_RangeProfiler_Object* profiler_ = nullptr;
  image config_;
  image counts_;
  bool all_passes_made_ = false;
};

/// Collects some metrics in one session. Returns the first name that this GPU lacks, if there is
/// one, and then collects nothing, because a refusal spoils the evaluator for the names that
/// follow.
const char* collect(const cupti_library& cupti, workload& work, const counting& asked,
                    const std::vector<const char*>& names, counter_table& values) {
  metric_evaluator metrics{cupti, current_ordinal()};
  for (const char* name : names) {
    if (!metrics.add(name)) return name;
  }
  range_profiler profiler{cupti, work, asked};
  const image& counts = profiler.count(metrics);
  counter_table fresh;
  for (std::size_t range = 0; range < asked.launches.value_or(1); ++range) {
    const std::vector<double> found = metrics.evaluate(counts, range);
    for (std::size_t i = 0; i < names.size(); ++i) fresh[names[i]].push_back(found[i]);
  }
  values.merge(fresh);
  return nullptr;
}

}  // namespace

counter_readings read_counters(const cupti_library& cupti, workload& work,
                               const counting& asked) try {
  cupti.load_profiler();
  return collect_counters(
      asked.names,
      [&](const auto& names, counter_table& values) {
        return collect(cupti, work, asked, names, values);
      },
      asked.only_telling);
} catch (const cupti_error& e) {
  return {{}, {}, {warnings::no_counters(e.what())}};
}

}  // namespace bench::detail

#else

bench::detail::counter_readings bench::detail::read_counters(const cupti_library& /*cupti*/,
                                                             workload& /*work*/,
                                                             const counting& /*asked*/) {
  return {{}, {}, {warnings::no_counters("build libbench with CUDA 12.6.2 or later")}};
}

#endif
