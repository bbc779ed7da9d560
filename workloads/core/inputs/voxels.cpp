#include "workloads/core/inputs/voxels.hpp"

#include <array>
#include <span>

namespace oombench::inline workloads {
namespace {

struct Frame {
  int level0, level1, level2, level3, level4;
};

constexpr auto kKitti = std::to_array<Frame>({
#include "kitti_voxels.inc"
});
constexpr auto kKittiPasted = std::to_array<Frame>({
#include "kitti_pasted_voxels.inc"
});
constexpr auto kNuScenes = std::to_array<Frame>({
#include "nuscenes_voxels.inc"
});
constexpr auto kWholeScans = std::to_array<Frame>({
#include "whole_scan_voxels.inc"
});
constexpr auto kMixedScans = std::to_array<Frame>({
#include "mixed_scan_voxels.inc"
});

Distribution one_frame_of(std::span<const Frame> frames) {
  Distribution counts{.columns = voxel_columns(), .rows = {}};
  for (const Frame& frame : frames)
    counts.rows.push_back({{frame.level0, frame.level1, frame.level2, frame.level3, frame.level4}});
  return counts;
}

}  // namespace

std::vector<std::string> voxel_columns() {
  return {"level0", "level1", "level2", "level3", "level4"};
}

Distribution kitti_voxel_counts(bool training) {
  return one_frame_of(training ? kKittiPasted : kKitti);
}

Distribution nuscenes_voxel_counts() { return one_frame_of(kNuScenes); }

Distribution whole_scan_voxel_counts(bool training) {
  return training ? one_frame_of(kMixedScans) : one_frame_of(kWholeScans);
}

}  // namespace oombench::inline workloads
