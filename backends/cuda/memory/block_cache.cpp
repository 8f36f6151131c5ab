#include "cuda/memory/block_cache.hpp"

#include <bench/error.hpp>

#include <algorithm>
#include <utility>

namespace bench::detail {

/// CUDA's own allocations have this alignment. Thrust asks for less, and relies on getting it.
constexpr std::size_t block_alignment = 256;

memory_use memory_account::take() {
  const std::lock_guard lock{mutex};
  in_use_when_taken = in_use;
  return std::exchange(since_taken, {});
}

void block_cache::release_all(block_source& through) noexcept {
  for (const auto& [size, address] : std::exchange(spare_, {})) through.free(address);
  for (const auto& [address, block] : std::exchange(lent_, {})) {
    if (!block.in_graph) through.free(address);
  }
}

block_source::block block_cache::find_block(std::size_t bytes) {
  const auto fit = spare_.lower_bound(bytes);
  // A block more than twice as large is left for a request that needs it.
  if (fit == spare_.end() || fit->first / 2 > bytes) return source_->allocate(bytes);
  const auto spare = spare_.extract(fit);
  return {spare.mapped(), spare.key(), false};
}

void* block_cache::do_allocate(std::size_t bytes, std::size_t alignment) {
  if (alignment > block_alignment) throw error{"device memory is aligned to 256 bytes at most"};
  const std::lock_guard lock{account_.mutex};
  const block_source::block block = find_block(std::max<std::size_t>(bytes, 1));
  lent_[block.address] = block;

  account_.in_use += bytes;
  memory_use& use = account_.since_taken;
  ++use.allocations;
  if (account_.in_use > account_.in_use_when_taken) {
    use.peak_bytes = std::max(use.peak_bytes, account_.in_use - account_.in_use_when_taken);
  }
  return block.address;
}

void block_cache::do_deallocate(void* address, std::size_t bytes, std::size_t /*alignment*/) {
  const std::lock_guard lock{account_.mutex};
  const auto returned = lent_.extract(address);
  if (!returned) return;
  account_.in_use -= bytes;
  if (returned.mapped().in_graph) {
    source_->free(address);
  } else {
    spare_.emplace(returned.mapped().size, address);
  }
}

}  // namespace bench::detail
