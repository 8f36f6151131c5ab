#include "common/memory.hpp"

#include "common/cuda.hpp"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

namespace bench::detail {
namespace {

/// What CUDA's own allocations have. Thrust asks for an alignment of 1, and relies on this.
constexpr std::size_t block_alignment = 256;

struct out_of_device_memory final : std::bad_alloc {
  [[nodiscard]] const char* what() const noexcept override {
    return "s.memory_resource() is out of memory on the device";
  }
};

/// Shared by one case's caches.
struct ledger {
  std::mutex mutex;
  memory_use since_taken;
  std::uint64_t in_use = 0;
  std::uint64_t in_use_when_taken = 0;
};

/// Keeps blocks from CUDA's stream-ordered pool for reuse on one stream. A block comes back while
/// its kernels are still pending, which is safe because its next user is queued behind them. A hit
/// makes no CUDA call, and so adds no node to a graph; blocks stay until the case ends, as graphs
/// need.
class stream_cache final : public std::pmr::memory_resource {
 public:
  stream_cache(cudaStream_t stream, ledger& accounts) : stream_{stream}, ledger_{accounts} {}

  /// The cache's own stream may be gone by now.
  void release_all(cudaStream_t on) noexcept {
    for (const auto& [size, address] : spare_) cudaFreeAsync(address, on);
    for (const auto& [address, held] : lent_) {
      if (!held.in_graph) cudaFreeAsync(address, on);
    }
  }

 private:
  struct block {
    std::size_t size;
    bool in_graph;  ///< allocated by a node, so it exists only while that graph runs
  };

  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (alignment > block_alignment) throw error{"device memory is aligned to 256 bytes at most"};
    const std::lock_guard lock{ledger_.mutex};
    void* const address = lend(std::max<std::size_t>(bytes, 1));
    ledger_.in_use += bytes;
    memory_use& use = ledger_.since_taken;
    ++use.allocations;
    if (ledger_.in_use > ledger_.in_use_when_taken) {
      use.peak_bytes = std::max(use.peak_bytes, ledger_.in_use - ledger_.in_use_when_taken);
    }
    return address;
  }

  void do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) override {
    const std::lock_guard lock{ledger_.mutex};
    const auto returned = lent_.extract(address);
    if (!returned) return;
    ledger_.in_use -= bytes;
    if (returned.mapped().in_graph) {
      cudaFreeAsync(address, stream_);
    } else {
      spare_.emplace(returned.mapped().size, address);
    }
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  void* lend(std::size_t bytes) {
    if (const auto fit = spare_.lower_bound(bytes);
        fit != spare_.end() && fit->first / 2 <= bytes) {
      const auto [size, address] = *fit;
      spare_.erase(fit);
      lent_[address] = {size, false};
      return address;
    }
    cudaStreamCaptureStatus capture{};
    check(cudaStreamIsCapturing(stream_, &capture), "allocating device memory");
    const bool in_graph = capture != cudaStreamCaptureStatusNone;
    void* address = nullptr;
    const cudaError_t status = cudaMallocAsync(&address, bytes, stream_);
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // the exception tells of it
      throw out_of_device_memory{};
    }
    check(status, "allocating device memory");
    lent_[address] = {bytes, in_graph};
    return address;
  }

  cudaStream_t stream_;
  ledger& ledger_;
  std::multimap<std::size_t, void*> spare_;
  std::unordered_map<void*, block> lent_;
};

class cuda_case_resources final : public case_resources {
 public:
  explicit cuda_case_resources(cudaStream_t stream) : stream_{stream} {}
  ~cuda_case_resources() override {
    if (caches_.empty()) return;
    cudaDeviceSynchronize();
    for (auto& [ordered_on, cache] : caches_) cache.release_all(stream());
    cudaStreamSynchronize(stream());  // which is when the pool gives memory back
  }

  cudaStream_t stream() override { return stream_; }

  std::pmr::memory_resource* memory_resource(cudaStream_t ordered_on) override {
    const std::lock_guard lock{ledger_.mutex};
    return &caches_.try_emplace(ordered_on, ordered_on, ledger_).first->second;
  }

  std::optional<memory_use> take_memory_use() override {
    const std::lock_guard lock{ledger_.mutex};
    if (caches_.empty()) return std::nullopt;
    ledger_.in_use_when_taken = ledger_.in_use;
    return std::exchange(ledger_.since_taken, {});
  }

 private:
  cudaStream_t stream_;
  ledger ledger_;
  std::map<cudaStream_t, stream_cache> caches_;
};

}  // namespace

std::unique_ptr<case_resources> make_case_resources(cudaStream_t stream) {
  return std::make_unique<cuda_case_resources>(stream);
}

}  // namespace bench::detail
