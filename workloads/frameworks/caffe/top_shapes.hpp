#pragma once

#include "workloads/frameworks/caffe/caffe.hpp"

// The shapes of the tops of layers that rearrange a blob. Each throws InvalidNetwork where Caffe
// would refuse the layer, or where the layer would take the batch apart.

namespace oombench::inline workloads {

/// The layer's axis, counted from the start of `x`.
int caffe_axis(const CaffeLayer& layer, Tensor x);

Shape deconvolved_shape(const CaffeLayer& layer, Tensor x);
Shape reshaped_shape(const CaffeLayer& layer, Tensor x);
Shape permuted_shape(const CaffeLayer& layer, Tensor x);
Shape cropped_shape(const CaffeLayer& layer, Tensor x, Tensor like);
std::vector<Shape> sliced_shapes(const CaffeLayer& layer, Tensor x);

}  // namespace oombench::inline workloads
