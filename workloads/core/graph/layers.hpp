#pragma once

#include <string_view>

#include "workloads/core/graph/ops.hpp"

// Named layers. Maps are (batch, channels, spatial axes...), with one to three spatial axes.

namespace oombench::inline workloads {

/// The same kernel, stride and padding along every spatial axis.
constexpr Window square(int kernel, int stride = 1, int padding = 0) {
  return {.kernel = all_axes(kernel), .stride = all_axes(stride), .padding = all_axes(padding)};
}

/// A transposed convolution's window that enlarges each side by `factor`.
constexpr Window enlarging(int factor) {
  return {.kernel = all_axes(factor), .stride = all_axes(factor), .transposed = true};
}

enum class Bias : bool { no, yes };

Tensor convolution(std::string_view name, Tensor x, std::int64_t channels, const Window& window,
                   Bias bias = Bias::yes);
/// On (voxels, channels), with no bias. `pairs` has a column for each voxel of the result, and at
/// least `taps` rows.
Tensor sparse_convolution(std::string_view name, Tensor x, std::int64_t channels, std::int64_t taps,
                          Tensor pairs);
/// Along the last axis.
Tensor linear(std::string_view name, Tensor x, std::int64_t features);
Tensor batch_norm(std::string_view name, Tensor x);
/// Normalizes each row of a matrix. `affine` is empty, or a scale and a shift for each column.
Tensor layer_norm(Tensor x, const Tensors& affine = {});
/// The same along the last axis of any x, with a scale and a shift of its own.
Tensor layer_norm(std::string_view name, Tensor x);
/// With a scale and a shift. As in PyTorch, it is a batch norm in which each channel of each sample
/// is a channel, and its result is a view.
Tensor instance_norm(std::string_view name, Tensor x);
/// torchvision's FrozenBatchNorm2d: a multiplication and an addition, each with its own output.
Tensor frozen_batch_norm(std::string_view name, Tensor x);
Tensor max_pool(std::string_view name, Tensor x, const Window& window);
/// Averages a batch of 2D maps down, or repeats them up, to `side` by `side`. A side of 1 is a
/// plain mean, which saves nothing for backward; any other saves x.
Tensor adaptive_average_pool(std::string_view name, Tensor x, std::int64_t side);

/// Convolution without bias, batch norm, ReLU.
Tensor conv_bn_relu(std::string_view name, Tensor x, std::int64_t channels,
                    const Window& window = square(1));

}  // namespace oombench::inline workloads
