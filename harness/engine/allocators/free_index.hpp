#pragma once

#include <array>
#include <bit>
#include <limits>
#include <map>
#include <utility>

#include "harness/engine/allocators/block.hpp"

namespace oombench::engine {

/// Each pool's free blocks, in order of (size, address). A sweep spends most of its time here.
///
/// Sizes fall into bins under a bitmap. Each bin is a sorted list, and is so narrow that a search
/// or an insertion seldom goes past its first block. A long walk along a list leaves landmarks in a
/// tree, from which later walks start, so a million blocks of one size stay logarithmic.
class FreeIndex {
 public:
  FreeIndex();
  FreeIndex(const FreeIndex&) = delete;
  FreeIndex& operator=(const FreeIndex&) = delete;

  void insert(Block* block) {
    const unsigned bin = bin_of(block->pool, block->size);
    Block** link = &firsts_[bin];
    Block* next = *link;
    if (precedes(next, block->size, block->address)) [[unlikely]] {
      link = &last_before(next, block->size, block->address)->next;
      next = *link;
    }
    *link = block;
    next->link = &block->next;
    block->next = next;
    block->link = link;
    block->bin = static_cast<std::uint16_t>(bin);
    occupied_[bin / 64] |= std::uint64_t{1} << (bin % 64);
  }

  /// The block's size and address must be as they were on insertion.
  void erase(Block* block) {
    if (block->is_landmark) [[unlikely]]
      forget(block);
    const unsigned bin = block->bin;
    Block** link = block->link;
    Block* next = block->next;
    *link = next;
    next->link = link;
    // No branch, and no load of what was just stored: both are slow here.
    const auto was_first = static_cast<std::uint64_t>(link == &firsts_[bin]);
    const auto was_last = static_cast<std::uint64_t>(next == &end_);
    occupied_[bin / 64] ^= (was_first & was_last) << (bin % 64);
  }

  /// The first block of at least `size`, or null.
  [[nodiscard]] Block* first_from(Pool pool, Bytes size) const {
    Block* block = first_from_bin(bin_of(pool, size));
    if (block->size >= size) [[likely]]
      return unless_end(block);
    return after(last_before(block, size, std::numeric_limits<Address>::min()));
  }

  /// Or null.
  [[nodiscard]] Block* after(const Block* block) const {
    return block->next != &end_ ? block->next : unless_end(first_from_bin(block->bin + 1));
  }

  /// Or null.
  [[nodiscard]] Block* last(Pool pool) const;

 private:
  static constexpr unsigned kBinBits = 5;        // 32 bins for each power of two.
  static constexpr unsigned kNarrowestBits = 9;  // No bin is narrower than 512 bytes.
  static constexpr unsigned kBinsInPool = 64U << kBinBits;
  static constexpr unsigned kBins = kPools * kBinsInPool;
  static constexpr int kLongWalk = 48;

  /// Bins widen with the size. Narrower ones for small sizes would stay empty, since allocators
  /// round their requests, and would only lengthen the search of the bitmap.
  static unsigned bin_of(Pool pool, Bytes size) {
    const auto bytes = static_cast<std::uint64_t>(size);
    const auto width_bits =
        static_cast<unsigned>(std::bit_width(bytes | 1U << (kNarrowestBits + kBinBits))) - 1 -
        kBinBits;
    return static_cast<unsigned>(bytes >> width_bits) +
           ((width_bits - kNarrowestBits) << kBinBits) + pool * kBinsInPool;
  }

  /// Compares (size, address) in one step: a lower address counts as one byte less.
  static bool precedes(const Block* block, Bytes size, Address address) {
    return block->size - static_cast<Bytes>(block->address < address) < size;
  }

  [[nodiscard]] Block* unless_end(Block* block) const { return block == &end_ ? nullptr : block; }

  /// The first block in this bin or a later one of its pool, or the end.
  [[nodiscard]] Block* first_from_bin(unsigned bin) const {
    unsigned word = bin / 64;
    std::uint64_t bins = occupied_[word] & (~std::uint64_t{0} << (bin % 64));
    while (bins == 0) bins = occupied_[++word];
    return firsts_[word * 64 + std::countr_zero(bins)];
  }

  /// The last block of a bin that precedes (size, address), given one that does.
  [[nodiscard]] Block* last_before(Block* block, Bytes size, Address address) const {
    for (int steps = 0; precedes(block->next, size, address); block = block->next) {
      if (++steps == kLongWalk) [[unlikely]]
        return from_landmark(block, size, address);
    }
    return block;
  }

  [[gnu::noinline]] Block* from_landmark(Block* reached, Bytes size, Address address) const;
  [[gnu::noinline]] void forget(Block* landmark);

  /// Ends every list, and precedes nothing. Its link is written, and never read.
  Block end_{.address = std::numeric_limits<Address>::max(),
             .size = std::numeric_limits<Bytes>::max()};
  /// No size reaches a pool's last bin. It is marked all the same, and so ends every search.
  std::array<std::uint64_t, kBins / 64> occupied_{};
  std::array<Block*, kBins> firsts_{};
  mutable std::array<std::map<std::pair<Bytes, Address>, Block*>, kPools> landmarks_;
};

}  // namespace oombench::engine
