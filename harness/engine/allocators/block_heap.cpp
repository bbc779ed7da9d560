#include "harness/engine/allocators/block_heap.hpp"

namespace oombench::engine {

Block* BlockHeap::add_segment(Pool pool, Address address, Bytes size, Block::State state) {
  Block* block = create();
  *block = {.address = address,
            .size = size,
            .before = &edge_,
            .after = &edge_,
            .pool = pool,
            .state = state};
  list(block);
  segments_.emplace(address, block);
  return block;
}

void BlockHeap::remove_segment(Block* block) {
  unlist(block);
  segments_.erase(block->address);
  recycle(block);
}

std::vector<Block*> BlockHeap::unused_segments() const {
  std::vector<Block*> unused;
  for (const auto& [address, block] : segments_) {
    if (block->is_free() && block->is_whole()) unused.push_back(block);
  }
  return unused;
}

std::vector<Block*> BlockHeap::free_blocks() const {
  std::vector<Block*> found;
  for (Pool pool = 0; pool < kPools; ++pool) {
    for (Block* block = best_fit(pool, 1); block != nullptr; block = next_free(block))
      found.push_back(block);
  }
  return found;
}

Address BlockHeap::segment_start(const Block* block) const {
  return std::prev(segments_.upper_bound(block->address))->first;
}

void BlockHeap::list(Block* block) {
  if (block->is_free()) {
    list_free(block);
  } else {
    holes_[block->pool].emplace(block->address, block);
  }
}

void BlockHeap::unlist(Block* block) {
  if (block->is_free()) {
    free_.erase(block);
  } else {
    holes_[block->pool].erase(block->address);
  }
}

Block* BlockHeap::convert(Block* block, Address address, Bytes size, Block::State state) {
  unlist(block);
  if (address > block->address) {
    Block* rest = cut(block, address - block->address);
    list(std::exchange(block, rest));
  }
  if (size < block->size) list(cut(block, size));
  block->state = state;

  if (Block* after = block->after; after->state == state) {
    unlist(after);
    absorb_next(block);
  }
  if (Block* before = block->before; before->state == state) {
    unlist(before);
    absorb_next(before);
    block = before;
  }
  list(block);
  return block;
}

void BlockHeap::abandon(Block* block) {
  block->state = Block::State::leaked;
  if (block->after->state == Block::State::leaked) absorb_next(block);
  if (Block* before = block->before; before->state == Block::State::leaked) absorb_next(before);
}

std::vector<SegmentLayout> BlockHeap::layout() const {
  std::vector<SegmentLayout> segments;
  for (const auto& [address, first] : segments_) {
    bool starts_anew = true;
    for (Block* block = first; block != &edge_; block = block->after) {
      const bool is_hole = block->state == Block::State::hole;
      if (!is_hole && starts_anew) segments.push_back({0});
      starts_anew = is_hole;
      if (is_hole) continue;
      SegmentLayout& runs = segments.back();
      if (block->is_taken() != (runs.size() % 2 == 1)) runs.push_back(0);
      runs.back() += block->size;
    }
  }
  return segments;
}

void BlockHeap::fingerprint(Fingerprint& into) const {
  for (const auto& [address, first] : segments_) {
    into.push_back(-1 - first->pool);
    for (Block* block = first; block != &edge_; block = block->after) {
      into.insert(into.end(), {block->size, static_cast<std::int64_t>(block->state)});
    }
  }
}

}  // namespace oombench::engine
