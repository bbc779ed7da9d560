#pragma once

#include "harness/gpu/kernels/block.hpp"
#include "harness/gpu/kernels/element.hpp"

// A block's matrix product, for the operators that cuBLAS cannot do. The factors pass through
// shared memory, so each element that is loaded serves a whole row or column of the tile.
//
// A factor is a function of a place, which is a row or a column of the tile, and of a depth. Its
// `depths_adjoin()` says which of the two runs along memory.

namespace oombench::gpu {

inline constexpr int kTileSide = 64;

/// The odd length of a row spreads a column over the banks of shared memory.
template <int Rows>
using SharedRows = std::array<std::array<float, kTileSide + 1>, Rows>;

/// A factor that is a part of a tensor, and zero from `places` on.
struct StridedFactor {
  const TensorRef& tensor;
  std::int64_t first;
  std::int64_t places;
  std::int64_t place_stride;
  std::int64_t depth_stride;

  OOMBENCH_PORTABLE bool depths_adjoin() const { return depth_stride == 1; }
  OOMBENCH_PORTABLE float operator()(int place, std::int64_t depth) const {
    return place < places ? load(tensor, first + place * place_stride + depth * depth_stride) : 0;
  }
};

/// A square of sums, which are zero at first. They are spread over the registers of a block.
class Tile {
 public:
  static constexpr int kDepthsAtOnce = 16;
  struct Shared {
    SharedRows<kDepthsAtOnce> left;
    SharedRows<kDepthsAtOnce> right;
  };

  OOMBENCH_PORTABLE explicit Tile(Block block) : block_(block) {}

  /// Adds left(row, depth) times right(column, depth), for every depth below `depths`.
  template <class Left, class Right>
  OOMBENCH_PORTABLE void add_product(const Left& left, const Right& right, std::int64_t depths,
                                     Shared& shared) {
    for (std::int64_t first = 0; first < depths; first += kDepthsAtOnce) {
      block_.each_thread([&](int thread) {
        stage(left, first, depths, thread, shared.left);
        stage(right, first, depths, thread, shared.right);
      });
      block_.each_thread([&](int thread) {
        OOMBENCH_UNROLL
        for (int depth = 0; depth < kDepthsAtOnce; ++depth) {
          visit_own(thread, [&](int row, int column, float& sum) {
            sum += shared.left[depth][row] * shared.right[depth][column];
          });
        }
      });
    }
  }

  /// Calls `visit(row, column, sum)` for every element, each on the thread that holds it.
  template <class Visit>
  OOMBENCH_PORTABLE void each_element(const Visit& visit) {
    block_.each_thread([&](int thread) { visit_own(thread, visit); });
  }

 private:
  /// A thread holds every sixteenth row and column, so that neighbours write side by side.
  static constexpr int kSpacing = 16;
  static constexpr int kOwnSide = kTileSide / kSpacing;
  static_assert(kSpacing * kSpacing == kBlockThreads);

  template <class Visit>
  OOMBENCH_PORTABLE void visit_own(int thread, const Visit& visit) {
    OOMBENCH_UNROLL
    for (int i = 0; i < kOwnSide * kOwnSide; ++i) {
      visit(thread / kSpacing + i / kOwnSide * kSpacing,
            thread % kSpacing + i % kOwnSide * kSpacing, sums_[thread][i]);
    }
  }

  template <class Factor>
  OOMBENCH_PORTABLE static void stage(const Factor& factor, std::int64_t first, std::int64_t depths,
                                      int thread, SharedRows<kDepthsAtOnce>& into) {
    OOMBENCH_UNROLL
    for (int turn = 0; turn < kTileSide * kDepthsAtOnce / kBlockThreads; ++turn) {
      const int at = turn * kBlockThreads + thread;
      const int place = factor.depths_adjoin() ? at / kDepthsAtOnce : at % kTileSide;
      const int depth = factor.depths_adjoin() ? at % kDepthsAtOnce : at / kTileSide;
      into[depth][place] = first + depth < depths ? factor(place, first + depth) : 0;
    }
  }

  Block block_;
  Registers<std::array<float, std::size_t{kOwnSide} * kOwnSide>> sums_;
};

}  // namespace oombench::gpu
