#include "cuda/memory/block_cache.hpp"
#include "support/catch.hpp"

#include <bench/error.hpp>

#include <random>
#include <set>

using namespace bench::detail;

namespace {

/// Hands out addresses with no memory behind them, so a cache that touched one would crash.
struct address_space {
  std::map<void*, std::size_t> live;
  std::size_t allocations = 0;
  bool capturing = false;
};

struct fake_source final : block_source {
  explicit fake_source(address_space& s) : space{s} {}
  block allocate(std::size_t bytes) override {
    void* const address = reinterpret_cast<void*>(256 * ++space.allocations);
    space.live[address] = bytes;
    return {address, bytes, space.capturing};
  }
  void free(void* address) noexcept override { CHECK(space.live.erase(address) == 1); }
  address_space& space;
};

struct cached {
  address_space space;
  memory_account account;
  block_cache cache{std::make_unique<fake_source>(space), account};
};

}  // namespace

TEST_CASE_METHOD(cached, "a returned block is reused, unless it is over twice as large") {
  void* const block = cache.allocate(1000);
  cache.deallocate(block, 1000);
  CHECK(cache.allocate(1001) != block);
  CHECK(cache.allocate(499) != block);
  CHECK(cache.allocate(500) == block);
  CHECK_THROWS_AS(cache.allocate(8, 512), bench::error);
}

TEST_CASE_METHOD(cached, "a block that a graph allocates is never kept") {
  space.capturing = true;
  cache.deallocate(cache.allocate(64), 64);
  CHECK(space.live.empty());
  (void)cache.allocate(64);
  fake_source other{space};
  cache.release_all(other);
  CHECK(space.live.size() == 1);  // The graph frees it.
}

TEST_CASE_METHOD(cached, "a call's use leaves out what the set-up holds") {
  (void)cache.allocate(5000);
  account.take();
  void* const first = cache.allocate(100);
  cache.deallocate(cache.allocate(200), 200);
  cache.deallocate(first, 100);
  cache.deallocate(cache.allocate(250), 250);
  const bench::memory_use use = account.take();
  CHECK(use.allocations == 3);
  CHECK(use.peak_bytes == 300);
}

TEST_CASE_METHOD(cached, "no block is lent twice or too small, and none is leaked") {
  std::mt19937 random{7};
  std::map<void*, std::size_t> lent;
  for (int step = 0; step < 2000; ++step) {
    if (!lent.empty() && random() % 2 == 0) {
      const auto back = std::next(lent.begin(), static_cast<long>(random() % lent.size()));
      cache.deallocate(back->first, back->second);
      lent.erase(back);
    } else {
      const std::size_t bytes = random() % 4096;
      void* const block = cache.allocate(bytes);
      REQUIRE(space.live.at(block) >= bytes);
      REQUIRE(lent.emplace(block, bytes).second);
    }
  }
  CHECK(space.allocations < 200);
  fake_source other{space};
  cache.release_all(other);
  CHECK(space.live.empty());
}
