#pragma once

#include <bench/result.hpp>

#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <unordered_map>

namespace bench::detail {

/// Where a cache gets its device memory. Both calls are ordered on one stream.
class block_source {
 public:
  struct block {
    void* address;
    std::size_t size;
    bool in_graph;  ///< a graph's node allocates it, so it exists only while that graph runs
  };

  virtual ~block_source() = default;
  virtual block allocate(std::size_t bytes) = 0;
  virtual void free(void* address) noexcept = 0;
};

/// Counts what a case takes from its caches, and guards them all against concurrent use.
struct memory_account {
  /// The use since the last call.
  memory_use take();

  std::mutex mutex;
  memory_use since_taken;
  std::uint64_t in_use = 0;
  std::uint64_t in_use_when_taken = 0;
};

/// Keeps blocks for reuse on one stream. A block comes back while its kernels are still pending,
/// which is safe because its next user is queued behind them. A hit makes no CUDA call, and so adds
/// no node to a graph. Blocks are kept until the case ends, because a graph goes on using them.
class block_cache final : public std::pmr::memory_resource {
 public:
  block_cache(std::unique_ptr<block_source> source, memory_account& account)
      : source_{std::move(source)}, account_{account} {}

  /// Frees every block through `through`, since the cache's own stream may be gone by now.
  void release_all(block_source& through) noexcept;

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* address, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
  block_source::block find_block(std::size_t bytes);

  std::unique_ptr<block_source> source_;
  memory_account& account_;
  std::multimap<std::size_t, void*> spare_;
  std::unordered_map<void*, block_source::block> lent_;
};

}  // namespace bench::detail
