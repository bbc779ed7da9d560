// Non-maximum suppression for host_values.py. torchvision's CPU loop skips suppressed boxes with a
// branch, so it cannot be vectorised, and is several times slower than this one.

#include <algorithm>
#include <cstdint>

#include "harness/pytorch/virtual_card/library.hpp"

namespace oombench::virtual_card {

/// `corners` has four rows of `count` values: left, top, right and bottom, with the best score
/// first. Sets `suppressed`, which must start as zeros, for each box whose intersection over union
/// with an earlier box that is kept exceeds `overlap`.
OOMBENCH_CALL oombench_suppress(const float* corners, std::int64_t count, float overlap,
                                std::int32_t* suppressed) {
  const float* left = corners;
  const float* top = left + count;
  const float* right = top + count;
  const float* bottom = right + count;
  const auto area = [&](std::int64_t i) { return (right[i] - left[i]) * (bottom[i] - top[i]); };
  for (std::int64_t kept = 0; kept < count; ++kept) {
    if (suppressed[kept] != 0) continue;
    const auto shared = [&](const float* from, const float* to, std::int64_t i) {
      return std::max(0.0F, std::min(to[kept], to[i]) - std::max(from[kept], from[i]));
    };
    for (std::int64_t i = kept + 1; i < count; ++i) {
      const float both = shared(left, right, i) * shared(top, bottom, i);
      suppressed[i] |= static_cast<std::int32_t>(both / (area(kept) + area(i) - both) > overlap);
    }
  }
  return kSuccess;
}

}  // namespace oombench::virtual_card
