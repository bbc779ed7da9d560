#pragma once

#include <optional>

#include "workloads/core/graph/builder.hpp"

// Operators without weights. Each infers its output's shape, and throws InvalidNetwork if there is
// none. Op describes what they compute.

namespace oombench::inline workloads {

/// An operator's result, and where in its input each element came from.
struct Indexed {
  Tensor values;
  Tensor indices;
};

// Making and arranging.

/// A temporary from the host, or from arithmetic too small to be worth describing.
Tensor upload(Builder& net, const Shape& shape, DType type = DType::f32, const Dim& bound = 1);
Tensor full(Builder& net, const Shape& shape, DType type, double value);
/// Zeros that follow the type of `like` under mixed precision.
Tensor zeros_like(Tensor like, const Shape& shape);
Tensor view(Tensor x, const Shape& shape);
Tensor unsqueeze(Tensor x, int axis);
Tensor squeeze(Tensor x, int axis);
Tensor detach(Tensor x);
/// Always a new tensor, even when the type is the same.
Tensor convert(Tensor x, DType type);
Tensor repeat(Tensor x, const Shape& shape);
Tensor permute(Tensor x, const std::vector<int>& order);
/// `length` slices from `start` along `axis`, with zeros where x has none.
Tensor window(Tensor x, int axis, const Dim& start, const Dim& length);
/// The current sample's part of a batched tensor, without the batch axis.
Tensor current_sample(Tensor x);
Tensor concat(const Tensors& parts, int axis);
/// Joins every sample's tensor along axis 0.
Tensor concat_samples(Tensor per_sample);
/// Batches every sample's tensor, padded to `shape`, whose first extent is the batch.
Tensor stack_samples(Tensor per_sample, const Shape& shape);
Tensor resize(Tensor x, const Dim& height, const Dim& width);

// Strided views. Tensors here are dense, so these have the memory that PyTorch's have, and not the
// values. A convolution or a layer norm copies a strided operand for the length of its call.

/// `length` slices along `axis`, which keep all of x alive.
Tensor narrow(Tensor x, int axis, const Dim& length);
/// x, as if its axes lay in another order.
Tensor strided(Tensor x);
/// x itself. Its gradient is copied, as a strided one is before it can be reshaped.
Tensor with_copied_gradient(Tensor x);
/// As `concat`, but the parts get views of its gradient, which lives as long as any of them.
Tensor concat_with_shared_gradient(const Tensors& parts, int axis);
/// As `unary_in_place`, where x is a view. Autograd then copies the gradient three times over.
Tensor unary_in_place_on_view(Unary function, Tensor x, double scalar = 0);

// Arithmetic.

Tensor unary(Unary function, Tensor x, double scalar = 0);
Tensor unary_in_place(Unary function, Tensor x, double scalar = 0);
/// In place, as nearly every network uses it.
Tensor relu(Tensor x);
/// ReLU6's tensors, without its ceiling, which changes no size. Even in place it costs a second
/// map, since autograd then saves a copy of its input.
Tensor relu6(Tensor x);
/// As on CUDA, it keeps one byte an element for backward. Any rate costs the same, so half of the
/// elements are dropped, and the rest are not rescaled. Outside training it returns x.
Tensor dropout(Tensor x);
/// `expanded` is the result's shape, where it is larger than broadcasting alone makes it.
Tensor binary(Binary function, Tensor a, Tensor b, const std::optional<Shape>& expanded = {});
Tensor add_in_place(Tensor a, Tensor b);
inline Tensor operator+(Tensor a, Tensor b) { return binary(Binary::add, a, b); }
inline Tensor operator-(Tensor a, Tensor b) { return binary(Binary::subtract, a, b); }
inline Tensor operator*(Tensor a, Tensor b) { return binary(Binary::multiply, a, b); }
inline Tensor operator/(Tensor a, Tensor b) { return binary(Binary::divide, a, b); }
inline Tensor operator*(Tensor x, double factor) { return unary(Unary::scale, x, factor); }
inline Tensor operator+(Tensor x, double term) { return unary(Unary::shift, x, term); }

struct Transposed {
  bool left = false;
  bool right = false;
};
Tensor matmul(Tensor a, Tensor b, Transposed transposed = {}, std::optional<Tensor> bias = {});

/// scaled_dot_product_attention, on (heads of all samples, tokens, features). `masks` are kept for
/// backward, and not read. `tokens_first` is for nn.MultiheadAttention, whose operands and result
/// lie token by token: some kernels copy them.
Tensor attention(Tensor queries, Tensor keys, Tensor values, bool tokens_first = false,
                 const Tensors& masks = {});

/// Reductions keep their axes, with extent 1. With no axes they reduce everything to a scalar.
Tensor sum(Tensor x, const std::vector<int>& axes = {});
Tensor mean(Tensor x, const std::vector<int>& axes = {});
Indexed max_along(Tensor x, int axis);
Indexed min_along(Tensor x, int axis);

// Indexing. Counts that depend on data are drawn, and passed in.

Tensor gather(Tensor x, Tensor indices, int axis = 0, int batch_axes = 0);
/// The transpose of gather, into a tensor of `shape`.
Tensor scatter_add(Tensor slices, Tensor indices, const Shape& shape, int axis, int batch_axes);
/// `x[indices] = rows`, in place.
Tensor put(Tensor x, Tensor rows, Tensor indices);
Tensor select(Tensor mask, const Dim& count);
Indexed top_k(Tensor x, const Dim& k);

// Regions and points. Points are (batch, count, 3).

Tensor roi_align(Tensor map, Tensor regions, int size, double scale);
Tensor nms(Tensor boxes, const Dim& kept, double overlap);
Tensor farthest_points(Tensor points, const Dim& count);
Indexed neighbours(Tensor queries, Tensor points, int count);

// Losses.

Tensor log_softmax(Tensor x);
Tensor cross_entropy(Tensor logits, Tensor labels);
Tensor loss_of_each_element(Loss loss, Tensor x, Tensor target);
/// The mean over the elements.
Tensor pointwise_loss(Loss loss, Tensor x, Tensor target);

}  // namespace oombench::inline workloads
