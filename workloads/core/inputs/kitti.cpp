#include "workloads/core/inputs/kitti.hpp"

#include <array>

namespace oombench::inline workloads {

Distribution kitti_pillar_counts() {
  static const std::vector<std::array<int, 1>> frames = {
#include "kitti_pillars.inc"
  };
  Distribution counts{.columns = {"pillars"}, .rows = {}};
  for (const auto& [pillars] : frames) counts.rows.push_back({.values = {pillars}});
  return counts;
}

}  // namespace oombench::inline workloads
