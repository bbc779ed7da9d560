#include "harness/engine/allocators/free_index.hpp"

namespace oombench::engine {

FreeIndex::FreeIndex() {
  firsts_.fill(&end_);
  for (unsigned bin = kBinsInPool - 1; bin < kBins; bin += kBinsInPool)
    occupied_[bin / 64] = std::uint64_t{1} << (bin % 64);
}

Block* FreeIndex::last(Pool pool) const {
  constexpr std::size_t kWords = kBinsInPool / 64;
  for (std::size_t word = (pool + 1) * kWords - 1; word-- > pool * kWords;) {
    if (occupied_[word] == 0) continue;
    Block* first = firsts_[word * 64 + std::bit_width(occupied_[word]) - 1];
    return last_before(first, end_.size, end_.address);
  }
  return nullptr;
}

Block* FreeIndex::from_landmark(Block* reached, Bytes size, Address address) const {
  // Closer than a long walk: in so large a bin, each step misses the cache.
  constexpr int kLandmarkSpacing = 6;
  auto& landmarks = landmarks_.at(reached->pool);
  Block* block = reached;
  if (const auto above = landmarks.lower_bound({size, address}); above != landmarks.begin()) {
    Block* nearest = std::prev(above)->second;
    if (precedes(reached, nearest->size, nearest->address)) block = nearest;
  }
  for (int steps = 1; precedes(block->next, size, address); block = block->next, ++steps) {
    if (steps % kLandmarkSpacing != 0) continue;
    block->is_landmark = true;
    landmarks.emplace(std::pair(block->size, block->address), block);
  }
  return block;
}

void FreeIndex::forget(Block* landmark) {
  landmark->is_landmark = false;
  landmarks_.at(landmark->pool).erase({landmark->size, landmark->address});
}

}  // namespace oombench::engine
