#pragma once

#include "harness/engine/allocators/allocator.hpp"
#include "harness/engine/allocators/block_heap.hpp"

namespace oombench::engine {

/// What the allocators that cut segments into blocks have in common: their bookkeeping.
class CachingAllocator : public Allocator {
 public:
  [[nodiscard]] Bytes largest_free_block() const final {
    Bytes largest = 0;
    for (Pool pool = 0; pool < kPools; ++pool) {
      if (const Block* block = heap_.largest_free(pool)) largest = std::max(largest, block->size);
    }
    return largest;
  }

  void abandon(const Allocation& allocation) final { heap_.abandon(allocation.block); }
  [[nodiscard]] std::vector<SegmentLayout> layout() const final { return heap_.layout(); }

 protected:
  explicit CachingAllocator(Device& device) : device_(device) {}

  /// Gives the caller the first `size` bytes of a free block.
  void hand_out(Block* block, Bytes size, Allocation& allocation) {
    heap_.claim(block, size);
    stats_.allocated.add(size);
    allocation.address = block->address;
    allocation.block = block;
  }

  /// The same, for a caller that frees them at once. The block would only be cut and merge again.
  void hand_out_and_release(Block* block, Bytes size, Allocation& allocation) {
    heap_.reset_age(block);
    stats_.allocated.add(size);
    stats_.allocated.remove(size);
    allocation.address = block->address;
  }

  void release(const Allocation& allocation) final {
    stats_.allocated.remove(allocation.block->size);
    heap_.release(allocation.block);
  }

  /// The new segment's one block, or null if the device refuses.
  Block* add_segment(Pool pool, Bytes size) {
    const auto address = device_.allocate(size);
    if (!address) return nullptr;
    stats_.reserved.add(size);
    ++stats_.device_mallocs;
    return heap_.add_segment(pool, *address, size);
  }

  /// Gives the device back the segment of a whole, free block. Returns its size.
  Bytes free_segment(Block* block) {
    const Bytes size = block->size;
    device_.free(block->address, size);
    stats_.reserved.remove(size);
    ++stats_.device_frees;
    heap_.remove_segment(block);
    return size;
  }

  Device& device_;
  BlockHeap heap_;
};

}  // namespace oombench::engine
