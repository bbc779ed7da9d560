#pragma once

#include "workloads/networks/pointcloud/sparse_layers.hpp"

// What SECOND and CenterPoint share in OpenPCDet. Its batch dictionary keeps the input, each
// level's output and the dense maps until the step ends.

namespace oombench::inline workloads {

/// The finest grid, seen from above.
struct VoxelGrid {
  std::int64_t height;
  std::int64_t width;

  /// Of one frame, at that level.
  [[nodiscard]] std::int64_t cells(int level) const {
    constexpr std::array<std::int64_t, 4> kDepths = {41, 21, 11, 5};
    return kDepths.at(level) * (height >> level) * (width >> level);
  }
};

/// Uploads the points and the voxels, and gives the mean of each voxel's points.
Tensor voxel_features(Builder& net, const Dim& voxels, std::int64_t points_per_frame,
                      std::int64_t points_per_voxel, std::int64_t features);

/// Takes the fourth level through the last sparse convolution, makes it dense, and runs the
/// bird's-eye backbone on it. The result has 512 channels, at an eighth of the grid's size.
Tensor bird_eye_features(Tensor x, const VoxelCounts& voxels, const VoxelGrid& grid);

/// OpenPCDet's defaults: Adam with decoupled weight decay.
std::vector<Parameter> voxel_detector_parameters();

}  // namespace oombench::inline workloads
