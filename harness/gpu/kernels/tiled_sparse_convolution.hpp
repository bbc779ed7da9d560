#pragma once

#include "harness/gpu/kernels/divisor.hpp"
#include "harness/gpu/kernels/sparse_convolution.hpp"
#include "harness/gpu/kernels/tile_product.hpp"

namespace oombench::gpu {

/// The fast path for a sparse convolution, as an implicit matrix product: y = u w', where a row of
/// u holds the voxels under all the taps, and is gathered as it is needed. The index is a tile of
/// the result's matrix, and for the gradient of the weights also a stretch of the voxels.
struct TiledSparseConvolution {
  using Shared = Tile::Shared;

  SparseConvolution plain;
  Divisor channels;  ///< Of x.

  constexpr std::int64_t count() const {
    if (plain.direction == Direction::backward_weights) {
      return divide_up(voxels(), SparseConvolution::kRowsPerThread) * tiles(filters()) *
             tiles(filter_size());
    }
    return tiles(voxels()) *
           tiles(plain.direction == Direction::forward ? filters() : filter_size());
  }

  OOMBENCH_PORTABLE void operator()(Block block, Shared& shared) const {
    switch (plain.direction) {
      case Direction::forward: return write_result(block, shared);
      case Direction::backward: return add_to_input(block, shared);
      case Direction::backward_weights: return add_to_weights(block, shared);
    }
  }
  Operands operands() const { return plain.operands(); }

 private:
  /// The part of u from a voxel and a column on. Its places are voxels, or else columns.
  template <bool ByVoxel>
  struct Gathered {
    const TiledSparseConvolution& of;
    std::int64_t voxel;
    std::int64_t column;

    OOMBENCH_PORTABLE static bool depths_adjoin() { return ByVoxel; }
    OOMBENCH_PORTABLE float operator()(int place, std::int64_t depth) const {
      const std::int64_t at =
          of.place_in_x(voxel + (ByVoxel ? place : depth), column + (ByVoxel ? depth : place));
      return at < 0 ? 0 : load(of.plain.x, at);
    }
  };

  static constexpr std::int64_t tiles(std::int64_t extent) { return divide_up(extent, kTileSide); }
  constexpr std::int64_t voxels() const { return plain.y.shape[0]; }
  constexpr std::int64_t filters() const { return plain.w.shape[0]; }
  constexpr std::int64_t filter_size() const { return plain.w.shape[1] * plain.w.shape[2]; }

  /// Where that element of u is, or -1 if it is zero or lies beyond u.
  OOMBENCH_PORTABLE std::int64_t place_in_x(std::int64_t voxel, std::int64_t column) const {
    if (voxel >= voxels() || column >= filter_size()) return -1;
    const auto narrow = static_cast<std::uint32_t>(column);
    const std::int64_t start = plain.under(channels.quotient(narrow), voxel);
    return start < 0 ? -1 : start + channels.remainder(narrow);
  }

  OOMBENCH_PORTABLE void write_result(Block block, Shared& shared) const {
    const std::int64_t voxel = block.index / tiles(filters()) * kTileSide;
    const std::int64_t filter = block.index % tiles(filters()) * kTileSide;
    Tile sums(block);
    sums.add_product(
        Gathered<true>{*this, voxel, 0},
        StridedFactor{plain.w, filter * filter_size(), filters() - filter, filter_size(), 1},
        filter_size(), shared);
    sums.each_element([&](int down, int across, float sum) {
      if (voxel + down < voxels() && filter + across < filters())
        store(plain.y, (voxel + down) * filters() + filter + across, sum);
    });
  }

  OOMBENCH_PORTABLE void add_to_input(Block block, Shared& shared) const {
    const std::int64_t voxel = block.index / tiles(filter_size()) * kTileSide;
    const std::int64_t column = block.index % tiles(filter_size()) * kTileSide;
    Tile sums(block);
    sums.add_product(StridedFactor{plain.y, voxel * filters(), voxels() - voxel, filters(), 1},
                     StridedFactor{plain.w, column, filter_size() - column, 1, filter_size()},
                     filters(), shared);
    sums.each_element([&](int down, int across, float sum) {
      if (const std::int64_t at = place_in_x(voxel + down, column + across); at >= 0)
        accumulate(plain.x, at, sum);
    });
  }

  OOMBENCH_PORTABLE void add_to_weights(Block block, Shared& shared) const {
    constexpr std::int64_t kStretch = SparseConvolution::kRowsPerThread;
    const std::int64_t column = block.index % tiles(filter_size()) * kTileSide;
    const std::int64_t rest = block.index / tiles(filter_size());
    const std::int64_t filter = rest % tiles(filters()) * kTileSide;
    const std::int64_t voxel = rest / tiles(filters()) * kStretch;
    Tile sums(block);
    sums.add_product(
        StridedFactor{plain.y, voxel * filters() + filter, filters() - filter, 1, filters()},
        Gathered<false>{*this, voxel, column}, std::min(voxels() - voxel, kStretch), shared);
    sums.each_element([&](int down, int across, float sum) {
      if (filter + down < filters() && column + across < filter_size())
        accumulate(plain.w, (filter + down) * filter_size() + column + across, sum);
    });
  }
};

}  // namespace oombench::gpu
