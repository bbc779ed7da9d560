#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "workloads/core/graph/builder.hpp"
#include "workloads/core/graph/errors.hpp"

namespace oombench::inline workloads {

/// A tensor, and where its gradient goes. One that needs none has none.
struct Blob {
  Tensor value;
  std::optional<Tensor> gradient{};

  /// The same memory under another shape.
  [[nodiscard]] Blob as(const Shape& shape) const;
  [[nodiscard]] Blob as_matrix() const;
  /// A vector, shaped to broadcast along the channels of a tensor of `rank`.
  [[nodiscard]] Blob along_channels(int rank) const;
};

/// The arithmetic of layers that own their buffers. Each function appends a layer's forward pass at
/// once, and keeps its backward pass for `run_backward`. None uses memory that it was not given.
///
/// For want of such memory, convolutions, products and poolings overwrite their input's gradient
/// where the real programs add to it. That changes values only.
class Passes {
 public:
  explicit Passes(Builder& net) : net_(net) {}

  /// Names the layer that the next functions belong to, until the scope ends.
  Builder::Scope layer(const std::string& name);

  /// Declared only: it is allocated when a node first names it.
  [[nodiscard]] Tensor buffer(const Shape& shape, DType type = DType::f32) const {
    return net_.declare(shape, type);
  }
  /// Initialised here, in the current phase.
  Tensor scratch(const Shape& shape, double value = 0, Role role = Role::state);
  Tensor weight(const Shape& shape);
  Tensor fill(Tensor tensor, double value = 0) {
    return net_.emit(Op::fill, {}, {tensor}, {.scalar = value});
  }
  void upload(Tensor tensor) { net_.emit(Op::upload, {}, {tensor}, {.scalar = 1, .extent = 1}); }

  void convolution(const Blob& x, const Blob& weight, const std::optional<Blob>& bias,
                   const Blob& y, const Window& window, std::optional<Tensor> workspace);
  void dense(const Blob& x, const Blob& weight, const std::optional<Blob>& bias, const Blob& y);
  /// `statistics` are two vectors of scratch.
  void normalize(const Blob& x, const Blob& scale, const Blob& shift, const Tensors& statistics,
                 const Blob& y);
  void max_pool(const Blob& x, Tensor indices, const Blob& y, const Window& window);
  void global_average(const Blob& x, const Blob& y);
  /// Nearest neighbour. It also stands in for poolings and crops that keep no indices.
  void rescale(const Blob& x, const Blob& y);
  /// `y` may be `x`, here and in the next two.
  void apply(Unary function, const Blob& x, const Blob& y, double scalar = 0);
  void multiply(const Blob& x, Tensor factor, const Blob& y);
  void copy(const Blob& x, const Blob& y);
  void add(const Blob& x, const Blob& y);  ///< y += x
  void concat(const std::vector<Blob>& parts, const Blob& y, int axis = 1);
  /// Stands in for a layer with no operator of ours: it writes the output, and the input's
  /// gradient.
  void pass_through(const Blob& x, const Blob& y);

  /// Keeps `nodes` for the backward pass, if there is to be one.
  void on_backward(std::function<void()> nodes);
  void run_backward();
  /// weight -= rate * gradient, for want of memory for anything better.
  void descend(const Blob& weight);

 private:
  void sum_over_all_but_channels(Tensor gradient, const Blob& bias);

  Builder& net_;
  std::string layer_;
  std::vector<std::pair<std::string, std::function<void()>>> backward_;
};

}  // namespace oombench::inline workloads
