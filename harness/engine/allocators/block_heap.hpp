#pragma once

#include <array>
#include <deque>
#include <map>
#include <vector>

#include "harness/engine/allocators/allocator.hpp"
#include "harness/engine/allocators/free_index.hpp"

namespace oombench::engine {

/// The bookkeeping of a caching allocator: segments, cut into blocks that merge again when freed.
/// It decides nothing, and never touches the device.
class BlockHeap {
 public:
  /// The smallest free block of at least `size`, lowest address first; or null.
  [[nodiscard]] Block* best_fit(Pool pool, Bytes size) const {
    return free_.first_from(pool, size);
  }
  /// The free block after this one in that order, and the last of all; or null.
  [[nodiscard]] Block* next_free(const Block* block) const { return free_.after(block); }
  [[nodiscard]] Block* largest_free(Pool pool) const { return free_.last(pool); }
  [[nodiscard]] std::vector<Block*> free_blocks() const;
  [[nodiscard]] const std::map<Address, Block*>& holes(Pool pool) const { return holes_[pool]; }

  /// A free block's age is how far its pool's clock has advanced since it last changed.
  void advance_clock(Pool pool) { ++clocks_[pool]; }
  void reset_age(Block* block) { block->freed_at = clocks_[block->pool]; }
  [[nodiscard]] std::int64_t age_of(const Block* block) const {
    return clocks_[block->pool] - block->freed_at;
  }

  /// Returns the segment's one block, which is free or a hole.
  Block* add_segment(Pool pool, Address address, Bytes size,
                     Block::State state = Block::State::free);
  /// Forgets the segment of a whole block that is not live.
  void remove_segment(Block* block);
  [[nodiscard]] Address segment_start(const Block* block) const;
  /// The blocks that are free and cover their whole segment, by address.
  [[nodiscard]] std::vector<Block*> unused_segments() const;

  /// Makes the first `size` bytes of a free block live. The rest stays free, as another block.
  void claim(Block* block, Bytes size) {
    free_.erase(block);
    if (size < block->size) list_free(cut(block, size));
    block->state = Block::State::live;
  }

  /// Frees a live block, and merges it with its free neighbours.
  void release(Block* block) {
    Block* before = block->before;
    Block* after = block->after;
    Bytes size = block->size;
    if (after->is_free()) {
      free_.erase(after);
      size += after->size;
      recycle(std::exchange(after, after->after));
    }
    if (before->is_free()) {
      free_.erase(before);
      size += before->size;
      recycle(std::exchange(block, before));
    }
    block->state = Block::State::free;
    block->size = size;
    block->after = after;
    after->before = block;
    list_free(block);
  }

  /// Gives up a live block for ever. Leaked neighbours merge, so a leak costs the host nothing.
  void abandon(Block* block);

  /// Turns a part of a hole into free memory, or the reverse. Returns what it merges into.
  Block* convert(Block* block, Address address, Bytes size, Block::State state);

  void fingerprint(Fingerprint& into) const;
  [[nodiscard]] std::vector<SegmentLayout> layout() const;

 private:
  void list_free(Block* block) {
    reset_age(block);
    free_.insert(block);
  }
  /// Enters a free block or a hole in the index for its kind, or takes it out.
  void list(Block* block);
  void unlist(Block* block);

  /// Its fields are as they were left, but it is no landmark.
  Block* create() {
    return spare_ != nullptr ? std::exchange(spare_, spare_->next) : create_anew();
  }
  [[gnu::noinline]] Block* create_anew() { return &storage_.emplace_back(); }
  void recycle(Block* block) { block->next = std::exchange(spare_, block); }

  /// Shortens a block to `size`, and returns a new one for the rest.
  Block* cut(Block* block, Bytes size) {
    Block* rest = create();
    rest->address = block->address + size;
    rest->size = block->size - size;
    rest->before = block;
    rest->after = block->after;
    rest->pool = block->pool;
    rest->state = block->state;
    block->after->before = rest;
    block->after = rest;
    block->size = size;
    return rest;
  }

  void absorb_next(Block* block) {
    Block* absorbed = block->after;
    block->size += absorbed->size;
    block->after = absorbed->after;
    block->after->before = block;
    recycle(absorbed);
  }

  FreeIndex free_;
  Block edge_{.state = Block::State::edge};  ///< Its links are written, and never read.
  std::deque<Block> storage_;
  Block* spare_ = nullptr;
  std::array<std::map<Address, Block*>, kPools> holes_;
  std::array<std::int64_t, kPools> clocks_{};
  std::map<Address, Block*> segments_;  ///< Each one's first block, which stays the same object.
};

}  // namespace oombench::engine
