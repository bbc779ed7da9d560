#pragma once

#include "workloads/core/inputs/inputs.hpp"

// The KITTI lidar data set (Geiger et al., 2012), cropped to the camera's view.

namespace oombench::inline workloads {

/// The median over the 7,481 training frames. The standard deviation is about 5%.
inline constexpr std::int64_t kKittiPoints = 19'090;

/// Occupied 0.16 m pillars in training frames 0 to 300, before augmentation.
Distribution kitti_pillar_counts();

}  // namespace oombench::inline workloads
