#include "harness/engine/allocators/expandable.hpp"

namespace oombench::engine {

using State = Block::State;

Block* ExpandableSegments::least_able_to_grow(Block* best_fit) const {
  const auto reach = [&](Block* block) {
    const Block& next = *block->after;
    return block->size + (next.state == State::hole ? next.size : 0);
  };
  // Later blocks are no smaller, so one with no hole after it ends the search.
  Block* block = best_fit;
  while (block->after->state == State::hole) {
    Block* next = heap_.next_free(block);
    if (next == nullptr || reach(next) >= reach(block)) break;
    block = next;
  }
  return block;
}

Block* ExpandableSegments::first_run(Pool pool, Bytes size) const {
  for (const auto& [address, hole] : heap_.holes(pool)) {
    Block* before = hole->before;
    Block* start = before->state == State::free ? before : hole;
    Bytes length = 0;
    for (Block* block = start; !block->is_taken(); block = block->after) {
      length += block->size;
      if (length >= size) return start;
    }
  }
  return nullptr;
}

Block* ExpandableSegments::grow(Pool pool, Bytes size) {
  Block* block = first_run(pool, size);
  if (block == nullptr) {
    const Bytes span = round_up(reservation_bytes_, page_bytes_.at(pool));
    if (size > span) return nullptr;
    block = heap_.add_segment(pool, device_.reserve(span), span, State::hole);
  }
  if (block->state == State::hole) block = map(block, size);
  while (block != nullptr && block->size < size) block = map(block->after, size - block->size);
  return block;
}

Block* ExpandableSegments::map(Block* hole, Bytes bytes) {
  const Block range = *hole;
  const Bytes page = page_bytes_.at(range.pool);
  const Bytes mapped = round_up(std::min(bytes, range.size), page);
  if (!device_.map(range.address, mapped, page)) return nullptr;
  stats_.reserved.add(mapped);
  ++stats_.device_mallocs;
  return heap_.convert(hole, range.address, mapped, State::free);
}

void ExpandableSegments::unmap_free_pages() {
  for (Block* block : heap_.free_blocks()) {
    const Block range = *block;
    const Bytes page = page_bytes_.at(range.pool);
    const Address base = heap_.segment_start(block);
    const Bytes first = round_up(range.address - base, page);
    const Bytes bytes = (range.address + range.size - base) / page * page - first;
    if (bytes <= 0) continue;
    device_.unmap(base + first, bytes);
    stats_.reserved.remove(bytes);
    ++stats_.device_frees;
    Block* hole = heap_.convert(block, base + first, bytes, State::hole);
    if (!hole->is_whole()) continue;
    device_.unreserve(base, hole->size);
    heap_.remove_segment(hole);
  }
}

}  // namespace oombench::engine
