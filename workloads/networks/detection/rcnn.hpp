#pragma once

#include <array>
#include <optional>

#include "workloads/networks/detection/images.hpp"

// What Faster R-CNN and Mask R-CNN share, with a ResNet-50 and a feature pyramid. It is trained as
// torchvision does from pretrained weights: batch norm, the stem and the first stage are frozen.

namespace oombench::rcnn {

inline constexpr std::int64_t kSampledRegions = 512;
inline constexpr std::int64_t kMostForeground = kSampledRegions / 4;

/// What varies from one sample to the next.
struct Sample {
  ImageSize size;
  Dim instances;
  Dim foreground;  ///< Regions that match an object; in inference, detections.
  /// Of its regions, the percentages pooled from the three coarser levels. The finest has the rest.
  std::array<Dim, 3> level_percent;
};

/// Each sample's ground truth.
struct Targets {
  Tensor boxes;
  Tensor labels;
  std::optional<Tensor> masks{};
};

/// Each sample's regions for the box head, and what it should say of them.
struct TrainingRegions {
  Tensor boxes;
  Tensor labels;
  Tensor offsets;
  Tensor objects;
};

/// What Mask R-CNN adds.
struct MaskBranch {
  Tensor (*loss)(const Tensors& levels, const TrainingRegions& regions, const Targets& targets,
                 const Sample& sample, std::int64_t classes);
  /// Each sample's masks, at the size of the stored image.
  Tensor (*paste)(const Tensors& levels, Tensor boxes, const Sample& sample, std::int64_t classes);
};

/// Crops each sample's `boxes` from the pyramid level that suits their size.
Tensor pool_regions(const Tensors& levels, Tensor boxes, const Sample& sample, int side);

/// Writes the whole network. `masks` is null for Faster R-CNN.
void define(Builder& net, Inputs& inputs, const Arguments& arguments, const MaskBranch* masks);

}  // namespace oombench::rcnn
