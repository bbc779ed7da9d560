#include "harness/engine/allocators/free_index.hpp"

namespace oombench::engine {

Block* FreeIndex::last() const {
  for (std::size_t word = occupied_.size(); word-- > 0;) {
    if (occupied_[word] == 0) continue;
    Block* first = firsts_[word * 64 + std::bit_width(occupied_[word]) - 1];
    return last_before(first, end_.size, end_.address);
  }
  return nullptr;
}

Block* FreeIndex::from_landmark(Block* reached, Bytes size, Address address) const {
  // Closer than a long walk: in so large a bin, each step misses the cache.
  constexpr int kLandmarkSpacing = 6;
  Block* block = reached;
  if (const auto above = landmarks_.lower_bound({size, address}); above != landmarks_.begin()) {
    Block* nearest = std::prev(above)->second;
    if (precedes(reached, nearest->size, nearest->address)) block = nearest;
  }
  for (int steps = 1; precedes(block->next, size, address); block = block->next, ++steps) {
    if (steps % kLandmarkSpacing != 0) continue;
    block->is_landmark = true;
    landmarks_.emplace(std::pair(block->size, block->address), block);
  }
  return block;
}

void FreeIndex::forget(Block* landmark) {
  landmark->is_landmark = false;
  landmarks_.erase({landmark->size, landmark->address});
}

}  // namespace oombench::engine
