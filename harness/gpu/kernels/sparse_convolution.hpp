#pragma once

#include "harness/gpu/kernels/atomic.hpp"
#include "harness/gpu/kernels/position.hpp"

namespace oombench::gpu {

/// y = x * w, where `pairs` says which row of x lies under each tap for each row of y. The
/// gradients are added to a result that is zero at first.
struct SparseConvolution {
  static constexpr std::int64_t kRowsPerThread = 1024;  ///< For the gradient of the weights.

  TensorRef x;
  TensorRef w;
  TensorRef y;
  TensorRef pairs;
  Direction direction = Direction::forward;

  constexpr std::int64_t count() const {
    const std::int64_t filter = w.shape[1] * w.shape[2];
    if (direction == Direction::forward) return y.shape[0] * y.shape[1];
    if (direction == Direction::backward) return y.shape[0] * filter;
    return divide_up(y.shape[0], kRowsPerThread) * w.shape[0] * filter;
  }

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    switch (direction) {
      case Direction::forward: return write_result(index);
      case Direction::backward: return add_to_input(index);
      case Direction::backward_weights: return add_to_weight(index);
    }
  }
  Operands operands() const { return {x, w, y, pairs}; }

  /// Where that row of x begins, or -1 if the tap covers no voxel.
  OOMBENCH_PORTABLE std::int64_t under(std::int64_t tap, std::int64_t row) const {
    const std::int64_t voxel = load_integer(pairs, tap * pairs.shape[1] + row);
    return voxel >= 0 && voxel < x.shape[0] ? voxel * x.shape[1] : -1;
  }

 private:
  OOMBENCH_PORTABLE void write_result(std::int64_t index) const {
    float sum = 0;
    for (std::int64_t tap = 0; tap < w.shape[1]; ++tap) {
      const std::int64_t start = under(tap, index / y.shape[1]);
      const std::int64_t weights = (index % y.shape[1] * w.shape[1] + tap) * w.shape[2];
      for (std::int64_t i = 0; start >= 0 && i < w.shape[2]; ++i)
        sum += load(x, start + i) * load(w, weights + i);
    }
    store(y, index, sum);
  }

  OOMBENCH_PORTABLE void add_to_input(std::int64_t index) const {
    const std::int64_t filter = w.shape[1] * w.shape[2];
    const std::int64_t row = index / filter;
    const std::int64_t start = under(index % filter / w.shape[2], row);
    if (start < 0) return;
    float sum = 0;
    for (std::int64_t channel = 0; channel < w.shape[0]; ++channel)
      sum += load(y, row * y.shape[1] + channel) * load(w, channel * filter + index % filter);
    accumulate(x, start + index % w.shape[2], sum);
  }

  OOMBENCH_PORTABLE void add_to_weight(std::int64_t index) const {
    const std::int64_t filter = w.shape[1] * w.shape[2];
    const std::int64_t weight = index % (w.shape[0] * filter);
    const std::int64_t first = index / (w.shape[0] * filter) * kRowsPerThread;
    float sum = 0;
    for (std::int64_t row = first; row < first + kRowsPerThread && row < y.shape[0]; ++row) {
      const std::int64_t start = under(weight % filter / w.shape[2], row);
      if (start >= 0)
        sum += load(y, row * y.shape[1] + weight / filter) * load(x, start + weight % w.shape[2]);
    }
    accumulate(w, weight, sum);
  }
};

}  // namespace oombench::gpu
