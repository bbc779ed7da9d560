#pragma once

#include <array>

#include "harness/engine/allocators/block_heap.hpp"

namespace oombench::engine {

inline constexpr Pool kSmallPool = 0;
inline constexpr Pool kLargePool = 1;
inline constexpr Bytes kBlockQuantum = 512;
inline constexpr Bytes kLargestSmallBlock = kMiB;
/// Of each pool: the size of an ordinary segment, and of an expandable segment's pages.
inline constexpr std::array<Bytes, 2> kSegmentBytes = {2 * kMiB, 20 * kMiB};

}  // namespace oombench::engine
