#pragma once

#include "workloads/core/inputs/inputs.hpp"

// The occupied voxels of a lidar frame at each of a sparse network's five levels. They were counted
// on scans of KITTI (Geiger et al., 2012) and nuScenes (Caesar et al., 2020). The levels of a frame
// are correlated, so a frame is drawn whole.

namespace oombench::inline workloads {

/// "level0" to "level4".
std::vector<std::string> voxel_columns();

/// Under SECOND, from 301 frames in the camera's view. For training they were flipped, rotated and
/// scaled, and had objects pasted in by an approximation of ground-truth sampling.
Distribution kitti_voxel_counts(bool training);

/// Under CenterPoint, from two frames of ten sweeps, and 20 augmentations of the larger one.
Distribution nuscenes_voxel_counts();

/// Under MinkUNet, from 18 whole scans of KITTI. For training they are 100 pairs mixed by LaserMix
/// and 100 by PolarMix.
Distribution whole_scan_voxel_counts(bool training);

}  // namespace oombench::inline workloads
