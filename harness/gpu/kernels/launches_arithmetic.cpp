#include <cmath>

#include "harness/gpu/kernels/launches.hpp"

namespace oombench::gpu::launches {
namespace {

/// The window, made neutral along the spatial axes that a tensor of `rank` lacks.
Window on_all_axes(Window window, int rank) {
  for (int side = rank - 2; side < 3; ++side) {
    window.kernel.at(side) = window.stride.at(side) = window.dilation.at(side) = 1;
    window.padding.at(side) = 0;
  }
  return window;
}

void convolution(const Call& call, Backend& backend) {
  const TensorRef& result = call.outputs.at(0);
  if (is_empty(call.inputs.at(0)) || is_empty(call.inputs.at(1)) || is_empty(result)) {
    fill(result, 0, backend);
  } else {
    backend.convolve(call.convolution.value());
  }
  if (is_forward(call) && call.inputs.size() > 2) {
    combine(Binary::add, result, along_channels(call.inputs[2], result.rank), result, backend);
  }
}

void matmul(const Call& call, Backend& backend) {
  const MatrixProduct product{.left = call.inputs.at(0),
                              .right = call.inputs.at(1),
                              .product = call.outputs.at(0),
                              .transpose_left = call.attributes.transpose_left,
                              .transpose_right = call.attributes.transpose_right,
                              .accumulate = call.inputs.size() > 2};
  if (product.accumulate) copy(call.inputs[2], product.product, backend);
  if (!is_empty(product.left) && !is_empty(product.right)) {
    backend.multiply(product);
  } else if (!product.accumulate) {
    fill(product.product, 0, backend);
  }
}

void attention_backward(const Call& call, Backend& backend) {
  using To = AttentionGradient::To;
  const auto& in = call.inputs;
  const Attention of{in.at(1), in.at(2), in.at(3), in.at(5)};
  const TensorRef& products = call.outputs.at(3);
  for_each_element(products, MultiplyRows{in[0], in[4], products}, backend);
  for (const To to : {To::queries, To::keys, To::values}) {
    const TensorRef& result = call.outputs.at(static_cast<std::size_t>(to));
    if (!is_empty(result))
      backend.launch(AttentionGradient{of, in[0], products, result, to},
                     FeatureRange::count_in(result));
  }
}

void attention(const Call& call, Backend& backend) {
  if (!is_forward(call)) return attention_backward(call, backend);
  const Attention of{call.inputs.at(0), call.inputs.at(1), call.inputs.at(2), call.outputs.at(1)};
  const TensorRef& y = call.outputs[0];
  fill(of.log_sums, 0, backend);
  if (is_empty(y) || is_empty(of.k)) return fill(y, 0, backend);
  backend.launch(Attend{of, y}, FeatureRange::count_in(y));
}

void sparse_convolution(const Call& call, Backend& backend) {
  const auto& in = call.inputs;
  const TensorRef& result = call.outputs.at(0);
  SparseConvolution sums{in.at(0), in.at(1), result, in.at(2), call.direction};
  if (call.direction == Direction::backward) std::swap(sums.x, sums.y);
  if (call.direction == Direction::backward_weights)
    sums = {in[1], result, in[0], in[2], call.direction};
  fill(is_forward(call) ? call.outputs.at(1) : result, 0, backend);
  if (sums.count() > 0) backend.launch(sums, sums.count());
}

void max_pool(const Call& call, Backend& backend) {
  const Window window = on_all_axes(call.attributes.window, call.inputs.at(0).rank);
  const TensorRef from = with_all_axes(call.inputs.at(0));
  const TensorRef to = with_all_axes(call.outputs.at(0));
  if (is_forward(call)) {
    for_each_element(to, MaxPool{from, to, call.outputs.at(1), window}, backend);
  } else {
    for_each_element(to, MaxPoolGradient{from, call.inputs.at(1), to, window}, backend);
  }
}

void unary(const Call& call, Backend& backend) {
  const TensorRef& from = call.inputs.at(0);
  const TensorRef& to = call.outputs.at(0);
  const Unary function = call.attributes.unary;
  const double scalar = call.attributes.scalar;
  const bool stays_whole = !is_floating(from.type) && !is_floating(to.type) &&
                           ApplyIntegerUnary::covers(function) && scalar == std::trunc(scalar) &&
                           std::abs(scalar) < 0x1p63;
  if (!is_forward(call)) {
    const TensorRef& saved = saved_by(function) == Saved::nothing ? from : call.inputs.at(1);
    for_each_element(to, UnaryGradient{from, saved, to, function, static_cast<float>(scalar)},
                     backend);
  } else if (stays_whole) {
    for_each_element(to, ApplyIntegerUnary{from, to, function, static_cast<std::int64_t>(scalar)},
                     backend);
  } else {
    for_each_element(to, ApplyUnary{from, to, function, static_cast<float>(scalar)}, backend);
  }
}

void binary(const Call& call, Backend& backend) {
  combine(call.attributes.binary, call.inputs.at(0), call.inputs.at(1), call.outputs.at(0),
          backend);
}

void log_softmax(const Call& call, Backend& backend) {
  // Through broadcast_to, a scalar becomes a line of one.
  const TensorRef to = broadcast_to(call.outputs.at(0), std::max(call.outputs.at(0).rank, 1));
  if (is_empty(to)) return;
  const std::int64_t lines = element_count(to) / to.shape[to.rank - 1];
  if (is_forward(call)) {
    backend.launch(LogSoftmax{call.inputs.at(0), to}, lines);
  } else {
    backend.launch(LogSoftmaxGradient{call.inputs.at(0), call.inputs.at(1), to}, lines);
  }
}

void pointwise_loss(const Call& call, Backend& backend) {
  const auto& in = call.inputs;
  const TensorRef& to = call.outputs.at(0);
  const Loss loss = call.attributes.loss;
  if (is_forward(call)) {
    for_each_element(to, PointwiseLoss{in.at(0), in.at(1), to, loss}, backend);
  } else {
    for_each_element(to, PointwiseLossGradient{in.at(0), in.at(1), in.at(2), to, loss}, backend);
  }
}

void sgd(const Call& call, Backend& backend) {
  const SgdStep step{call.inputs.at(0), call.outputs.at(0), call.outputs.at(1)};
  for_each_element(step.weight, step, backend);
}

void adam_moments(const Call& call, Backend& backend) {
  const AdamMoments moments{call.inputs.at(0), call.outputs.at(0), call.outputs.at(1)};
  for_each_element(moments.first, moments, backend);
}

void adam_step(const Call& call, Backend& backend) {
  const auto correction = [&](double decay) {
    return static_cast<float>(1 / (1 - std::pow(decay, static_cast<double>(call.step + 1))));
  };
  const AdamStep step{call.inputs.at(0), call.inputs.at(1), call.outputs.at(0),
                      correction(kFirstMomentDecay), std::sqrt(correction(kSecondMomentDecay))};
  for_each_element(step.weight, step, backend);
}

}  // namespace

void combine(Binary function, const TensorRef& a, const TensorRef& b, const TensorRef& y,
             Backend& backend) {
  if (same_arrangement(a, y) && same_arrangement(b, y)) {
    for_each_element(y, ApplyBinary{flattened(a), flattened(b), flattened(y), function}, backend);
  } else {
    for_each_element(y, ApplyBinary{broadcast_to(a, y.rank), broadcast_to(b, y.rank), y, function},
                     backend);
  }
}

std::vector<Launcher> arithmetic_launchers() {
  return {
      {Op::convolution, convolution, always},
      {Op::matmul, matmul, always},
      {Op::attention, attention, always},
      {Op::sparse_convolution, sparse_convolution, is_forward},
      {Op::max_pool, max_pool, always},
      {Op::unary, unary, always},
      {Op::binary, binary, always},
      {Op::log_softmax, log_softmax, always},
      {Op::pointwise_loss, pointwise_loss, always},
      {Op::sgd, sgd, never},
      {Op::adam_moments, adam_moments, never},
      {Op::adam_step, adam_step, never},
  };
}

}  // namespace oombench::gpu::launches
