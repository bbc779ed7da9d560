#pragma once

#include <vector>

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

/// The current sample's size as stored, and as the network sees it.
struct ImageSize {
  Dim stored_height;
  Dim stored_width;
  Dim height;
  Dim width;
};

/// Aerial images have this many objects.
inline constexpr std::int64_t kMostInstances = 5000;

/// `min_side`, `max_side`, `grouping`, `height`, `width` and `instances`.
std::vector<Parameter> coco_parameters();

/// Draws an image, of COCO or the user's own, and scales its short side to `min_side` unless the
/// long one would then pass `max_side`.
ImageSize draw_image_size(Inputs& inputs, const Arguments& arguments);
Dim draw_instance_count(Inputs& inputs, const Arguments& arguments);

/// Normalizes and resizes the current sample's (1, 3, height, width) image.
Tensor prepare_image(Tensor image, const ImageSize& size);
/// Pads every sample's image to the largest, in multiples of 32, and batches them.
Tensor batch_images(Tensor prepared, const ImageSize& size);

}  // namespace oombench::inline workloads
