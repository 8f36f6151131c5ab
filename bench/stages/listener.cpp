// An NVTX tool that notes when each of the library's ranges begins and ends. stages.py loads it.
// As the process exits, it appends a line for each range to the file that BENCH_STAGES names.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

using microseconds = std::chrono::duration<double, std::micro>;

double now_us() {
  return microseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

struct range_log {
  struct range {
    std::string name;
    std::size_t depth;
    double begin_us;
    double end_us = 0;
  };

  range_log() = default;
  range_log(const range_log&) = delete;
  range_log& operator=(const range_log&) = delete;
  ~range_log() {
    const char* const path = std::getenv("BENCH_STAGES");
    if (path == nullptr) return;
    std::ofstream file{path, std::ios::app};
    file << std::fixed;
    for (const range& r : ranges) {
      file << r.depth << '\t' << r.begin_us << '\t' << r.end_us << '\t' << r.name << '\n';
    }
  }

  std::vector<range> ranges;
  std::vector<std::size_t> open;
} seen;

auto* const libbench = reinterpret_cast<nvtxDomainHandle_t>(&seen);

nvtxDomainHandle_t create_domain(const char* name) {
  return std::string_view{name} == "libbench" ? libbench : nullptr;
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* range) {
  if (domain != libbench) return 0;
  seen.ranges.push_back({range->message.ascii, seen.open.size(), now_us()});
  seen.open.push_back(seen.ranges.size() - 1);
  return 0;
}

int pop(nvtxDomainHandle_t domain) {
  if (domain != libbench) return 0;
  seen.ranges[seen.open.back()].end_us = now_us();
  seen.open.pop_back();
  return 0;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks this name up.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t export_table) {
  const auto* const callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
