#include "harness/engine/allocators/pytorch.hpp"

#include "harness/engine/allocators/pytorch_pools.hpp"

namespace oombench::engine {
namespace {

Pool pool_of(Bytes size) { return size <= kLargestSmallBlock ? kSmallPool : kLargePool; }

Bytes segment_size_for(Bytes size) {
  return size < 10 * kMiB ? kSegmentBytes[pool_of(size)] : round_up(size, 2 * kMiB);
}

}  // namespace

PyTorchAllocator::PyTorchAllocator(Device& device, const PyTorchOptions& options, Bytes total_bytes,
                                   std::optional<Bytes> limit_bytes)
    : CachingAllocator(device),
      options_(options),
      limit_bytes_(limit_bytes),
      // A tail is split off only if its own pool could use it.
      least_tail_bytes_{kBlockQuantum,
                        options.expandable_segments ? kBlockQuantum : kLargestSmallBlock + 1},
      least_unsplit_bytes_(options.expandable_segments ? PyTorchOptions{}.max_split_bytes
                                                       : options.max_split_bytes) {
  if (options.expandable_segments)
    expandable_.emplace(device, heap_, stats_, kSegmentBytes, total_bytes + total_bytes / 8);
}

std::size_t PyTorchAllocator::serve(std::span<const PoolRequest> requests, const Bytes* sizes,
                                    Allocation* slots) {
  return serve_as(*this, requests, sizes, slots);
}

bool PyTorchAllocator::place(Allocation& allocation) {
  const Bytes size = rounded(allocation.requested_bytes);
  Block* block = block_for(size);
  if (block == nullptr) return false;
  hand_out(block, share_of(pool_of(size), block->size, size), allocation);
  return true;
}

bool PyTorchAllocator::place_and_release(Allocation& allocation) {
  const Bytes size = rounded(allocation.requested_bytes);
  Block* block = block_for(size);
  if (block == nullptr) return false;
  hand_out_and_release(block, share_of(pool_of(size), block->size, size), allocation);
  return true;
}

Bytes PyTorchAllocator::rounded(Bytes bytes) const {
  const std::int64_t divisions = options_.roundup_power2_divisions;
  if (divisions <= 1 || bytes <= kBlockQuantum * divisions) [[likely]]
    return (bytes + kBlockQuantum - 1) & -kBlockQuantum;
  return round_up(
      bytes, static_cast<Bytes>(std::bit_floor(static_cast<std::uint64_t>(bytes))) / divisions);
}

Block* PyTorchAllocator::block_for(Bytes size) {
  Block* block = search(size);
  if (block == nullptr) [[unlikely]]
    block = obtain(size);
  return block;
}

Block* PyTorchAllocator::search(Bytes size) {
  heap_.advance_clock(pool_of(size));
  Block* block = heap_.best_fit(pool_of(size), size);
  if (block == nullptr) [[unlikely]]
    return block;
  if (expandable_) block = expandable_->least_able_to_grow(block);
  if (block->size < options_.max_split_bytes) [[likely]]
    return block;
  // A block too large to split serves only a request of nearly its size.
  const bool is_near = size >= options_.max_split_bytes &&
                       block->size < size + options_.max_non_split_rounding_bytes;
  return is_near ? block : nullptr;
}

Block* PyTorchAllocator::obtain(Bytes size) {
  collect_garbage();
  Block* block = grow(size);
  if (block == nullptr && trim(size)) block = grow(size);
  if (block != nullptr) return block;
  empty_cache();
  return grow(size);
}

Block* PyTorchAllocator::grow(Bytes size) {
  const Bytes segment_size = segment_size_for(size);
  if (limit_bytes_ && stats_.reserved.current() + segment_size > *limit_bytes_) return nullptr;
  return expandable_ ? expandable_->grow(pool_of(size), size)
                     : add_segment(pool_of(size), segment_size);
}

void PyTorchAllocator::collect_garbage() {
  if (options_.garbage_collection_threshold == 0 || !limit_bytes_ || expandable_) return;
  const auto threshold = static_cast<Bytes>(options_.garbage_collection_threshold *
                                            static_cast<double>(*limit_bytes_));
  if (stats_.reserved.current() <= threshold) return;
  ++collections_;

  std::vector<Block*> candidates = heap_.unused_segments();
  std::erase_if(candidates, [&](Block* block) { return block->pool != kLargePool; });
  // Each pass frees all that are at least as old as the mean, and may overshoot.
  while (stats_.reserved.current() > threshold && !candidates.empty()) {
    std::int64_t total_age = 0;
    for (Block* block : candidates) total_age += heap_.age_of(block);
    const double mean_age = static_cast<double>(total_age) / static_cast<double>(candidates.size());
    std::erase_if(candidates, [&](Block* block) {
      const bool old = static_cast<double>(heap_.age_of(block)) >= mean_age;
      if (old) free_segment(block);
      return old;
    });
  }
}

bool PyTorchAllocator::trim(Bytes size) {
  if (expandable_) return false;
  const Pool pool = pool_of(size);
  const Bytes wanted = std::max(size, options_.max_split_bytes);
  if (Block* block = heap_.best_fit(pool, wanted); block != nullptr && block->is_whole()) {
    free_segment(block);
    return true;
  }
  for (Bytes freed = 0; freed < wanted;) {
    Block* block = heap_.largest_free(pool);
    if (block == nullptr || block->size < options_.max_split_bytes || !block->is_whole())
      return false;
    freed += free_segment(block);
  }
  return true;
}

void PyTorchAllocator::empty_cache() {
  if (expandable_) {
    expandable_->unmap_free_pages();
  } else {
    for (Block* block : heap_.unused_segments()) free_segment(block);
  }
}

void PyTorchAllocator::fingerprint(Fingerprint& into) const {
  // Ages never repeat, but they decide nothing in a period that has no collection.
  into.push_back(collections_);
  heap_.fingerprint(into);
}

}  // namespace oombench::engine
