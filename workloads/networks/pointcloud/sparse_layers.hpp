#pragma once

#include <array>

#include "workloads/core/definition/workload.hpp"
#include "workloads/core/graph/layers.hpp"

// Sparse convolution, with the buffers that spconv 2.3 allocates. Features are (voxels, channels),
// and every count is that of the whole batch.

namespace oombench::inline workloads {

using VoxelCounts = std::array<Dim, 5>;

/// Draws a frame for each sample, from the user's table if there is one.
VoxelCounts draw_voxel_counts(Inputs& inputs, const Arguments& arguments, Distribution counted);

/// Which voxels a convolution pairs. The buffers last until the step ends.
struct Neighbourhood {
  std::int64_t taps;
  Tensor pairs;
  Tensor reversed_pairs;

  /// That of the inverse convolution, which goes back to the voxels that this one came from.
  [[nodiscard]] Neighbourhood inverse() const { return {taps, reversed_pairs, pairs}; }
};

/// Of the 3x3x3 convolutions that keep these voxels.
Neighbourhood submanifold(Builder& net, const Dim& voxels);

struct Halving {
  std::int64_t taps = 27;
  /// How many outputs one input can reach. It sizes spconv's own hash table. OpenPCDet has that
  /// switched off, which 0 stands for, and calls torch.unique.
  std::int64_t reach = 0;
};

/// Of a strided convolution. From 2^31 cells in the batch's grids, its keys have 64 bits.
Neighbourhood halving(Builder& net, const Dim& from, const Dim& to, std::int64_t grid_cells,
                      const Halving& kernel = {});

/// How a library writes its layers.
struct SparseLayers {
  bool relu_is_in_place = false;
  Bias bias_in_blocks = Bias::no;

  /// Convolution, batch norm and ReLU.
  [[nodiscard]] Tensor plain(std::string_view name, Tensor x, std::int64_t channels,
                             const Neighbourhood& voxels) const;
  /// Two convolutions, and a shortcut that is projected if the width changes.
  [[nodiscard]] Tensor residual(std::string_view name, Tensor x, std::int64_t channels,
                                const Neighbourhood& voxels) const;
};

/// `gap`, and unless the user has given frames of their own, that the counts rest on few `frames`.
std::vector<std::string> sparse_notes(const Arguments& arguments, const std::string& gap,
                                      const std::string& frames);

}  // namespace oombench::inline workloads
