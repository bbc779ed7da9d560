#pragma once

#include "workloads/core/graph/ops.hpp"

// The loss of Ultralytics' anchor-free detectors, with its task-aligned assigner. Every image is
// padded to the most objects in the batch, and each object is compared with every cell.

namespace oombench::inline workloads {

/// The distance from a cell to a side of its box is a distribution over this many bins.
inline constexpr std::int64_t kSideBins = 16;

/// From (batch, cells, 4 `kSideBins`) to (batch, cells, 4).
Tensor expected_sides(Tensor bins);

/// `sides` and `scores` are (batch, numbers, cells). `instances` is the current sample's.
Tensor task_aligned_loss(Tensor sides, Tensor scores, const Dim& instances);

}  // namespace oombench::inline workloads
