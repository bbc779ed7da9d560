#pragma once

#include <array>

#include "harness/engine/allocators/allocator.hpp"
#include "harness/engine/allocators/block_heap.hpp"

namespace oombench::engine {

/// PyTorch's `expandable_segments`: a segment is a reservation of addresses, and memory is mapped
/// into it page by page. What is not mapped is a hole.
class ExpandableSegments {
 public:
  ExpandableSegments(Device& device, BlockHeap& heap, AllocatorStats& stats,
                     const std::array<Bytes, kPools>& page_bytes, Bytes reservation_bytes)
      : device_(device),
        heap_(heap),
        stats_(stats),
        page_bytes_(page_bytes),
        reservation_bytes_(reservation_bytes) {}

  /// From the best fit, moves on past blocks that have a hole to grow into.
  [[nodiscard, gnu::noinline]] Block* least_able_to_grow(Block* best_fit) const;

  /// Maps pages until a free block holds `size`, or returns null. Pages mapped on the way stay.
  Block* grow(Pool pool, Bytes size);

  void unmap_free_pages();

  [[nodiscard]] Bytes reservation_bytes() const { return reservation_bytes_; }

 private:
  /// Where the lowest stretch of free blocks and holes that can hold `size` starts, or null.
  [[nodiscard]] Block* first_run(Pool pool, Bytes size) const;
  /// Maps up to `bytes` at the start of a hole, and returns the free block that they become part
  /// of.
  Block* map(Block* hole, Bytes bytes);

  Device& device_;
  BlockHeap& heap_;
  AllocatorStats& stats_;
  std::array<Bytes, kPools> page_bytes_;
  Bytes reservation_bytes_;
};

}  // namespace oombench::engine
