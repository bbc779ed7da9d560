// Starting PyTorch's allocator from a recorded layout.

#include "harness/engine/allocators/pytorch.hpp"
#include "harness/engine/allocators/pytorch_pools.hpp"

namespace oombench::engine {
namespace {

Pool pool_holding(const HeldSegment& segment) { return segment.is_small ? kSmallPool : kLargePool; }

/// Where a pool's segments go in one reservation. Runs of pages keep the holes between them, and
/// ordinary segments are laid end to end.
std::vector<std::pair<Bytes, const HeldSegment*>> lay_out(Pool pool,
                                                          std::span<const HeldSegment> segments) {
  std::vector<std::pair<Bytes, const HeldSegment*>> laid;
  for (const HeldSegment& segment : segments) {
    if (pool_holding(segment) != pool) continue;
    Bytes offset = 0;
    if (!laid.empty()) {
      const auto [last_offset, last] = laid.back();
      const bool keeps_hole = last->is_expandable && segment.is_expandable;
      offset = last_offset + (keeps_hole ? segment.address - last->address : last->size);
    }
    laid.emplace_back(offset, &segment);
  }
  return laid;
}

}  // namespace

bool PyTorchAllocator::restore(std::span<const HeldSegment> segments, AddressOrder order,
                               bool with_cache, Allocation* slots) {
  if (expandable_) {
    if (!restore_pages(kLargePool, segments, with_cache, slots) ||
        !restore_pages(kSmallPool, segments, with_cache, slots))
      return false;
  } else {
    for (std::size_t i = 0; i < segments.size(); ++i) {
      const HeldSegment& segment =
          segments[order == AddressOrder::ascending ? i : segments.size() - 1 - i];
      if (segment.blocks.empty() && !with_cache) continue;
      Block* whole = add_segment(pool_holding(segment), segment.size);
      if (whole == nullptr) return false;
      carve(whole, whole->address, segment, slots);
    }
  }
  stats_.device_mallocs = 0;
  return !limit_bytes_ || stats_.reserved.current() <= *limit_bytes_;
}

bool PyTorchAllocator::restore_pages(Pool pool, std::span<const HeldSegment> segments,
                                     bool with_cache, Allocation* slots) {
  const auto laid = lay_out(pool, segments);
  if (laid.empty()) return true;
  const Bytes page = kSegmentBytes.at(pool);
  // A page more than the layout takes, so that there is always a hole at the end.
  const Bytes extent = laid.back().first + laid.back().second->size + page;
  const Bytes span = round_up(std::max(extent, expandable_->reservation_bytes()), page);
  const Address base = device_.reserve(span);
  Block* block = heap_.add_segment(pool, base, span, Block::State::hole);

  Block* last_hole = block;
  const auto map_pages_of = [&](Bytes offset, Bytes size) {
    const Address first = std::max(base + offset / page * page, last_hole->address);
    const Bytes bytes = base + round_up(offset + size, page) - first;
    if (bytes <= 0) return true;
    if (!device_.map(first, bytes, page)) return false;
    stats_.reserved.add(bytes);
    last_hole = heap_.convert(last_hole, first, bytes, Block::State::free)->after;
    return true;
  };
  for (const auto& [offset, segment] : laid) {
    if (with_cache && !map_pages_of(offset, segment->size)) return false;
    for (std::size_t i = 0; i < segment->blocks.size(); ++i) {
      if (!map_pages_of(offset + segment->blocks[i].offset, size_of_held(*segment, i)))
        return false;
    }
  }
  for (const auto& [offset, segment] : laid) block = carve(block, base + offset, *segment, slots);
  return true;
}

Bytes PyTorchAllocator::size_of_held(const HeldSegment& segment, std::size_t index) const {
  const HeldBlock& held = segment.blocks[index];

  const bool is_last = index + 1 == segment.blocks.size();
  const Bytes room = (is_last ? segment.size : segment.blocks[index + 1].offset) - held.offset;
  if (held.size > 0) return std::min(held.size, room);
  return share_of(pool_holding(segment), room, rounded(held.requested_bytes));
}

Block* PyTorchAllocator::carve(Block* block, Address base, const HeldSegment& segment,
                               Allocation* slots) {
  for (std::size_t i = 0; i < segment.blocks.size(); ++i) {
    const HeldBlock& held = segment.blocks[i];
    const Address address = base + held.offset;
    while (block->address + block->size <= address) block = block->after;
    Block* gap = address > block->address ? block : nullptr;
    if (gap != nullptr) {
      heap_.claim(gap, address - gap->address);
      block = gap->after;
    }
    hand_out(block, size_of_held(segment, i), slots[held.slot]);
    if (gap != nullptr) heap_.release(gap);
    slots[held.slot].requested_bytes = held.requested_bytes;
    stats_.requested.add(held.requested_bytes);
  }
  return block;
}

}  // namespace oombench::engine
