#include "workloads/core/graph/layers.hpp"

namespace oombench::inline workloads {
namespace {

Shape slid_shape(Tensor x, const Dim& channels, const Window& window) {
  x.net().require(x.rank() >= 3, "its input has no spatial axis for the window to slide along");
  Shape shape = {x.size(0), channels};
  for (int i = 0; i < x.rank() - 2; ++i) {
    const std::int64_t stride = window.stride.at(i);
    const std::int64_t span = std::int64_t{window.dilation.at(i)} * (window.kernel.at(i) - 1) + 1;
    x.net().require(stride > 0 && span > 0, "kernel, stride and dilation must be positive");
    const std::int64_t margin = std::int64_t{2} * window.padding.at(i) - span + stride;
    const Dim side = x.size(i + 2);
    shape.push_back(window.transposed ? side * stride - margin : (side + margin) / stride);
    x.net().require(shape.back().constant().value_or(1) > 0, "its window is larger than its input");
  }
  return shape;
}

/// Applies `function` to x as a matrix, whose columns are its last axis.
template <class Function>
Tensor on_rows(Tensor x, const Function& function) {
  if (x.rank() == 2) return function(x);
  Shape shape = x.shape();
  const Tensor y = function(view(x, {element_count({shape.begin(), shape.end() - 1}), x.size(-1)}));
  shape.back() = y.size(1);
  return view(y, shape);
}

}  // namespace

Tensor convolution(std::string_view name, Tensor x, std::int64_t channels, const Window& window,
                   Bias bias) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Shape shape = slid_shape(x, channels, window);
  const std::int64_t incoming = x.size(1).constant().value_or(0);
  net.require(window.groups > 0 && incoming % window.groups == 0 && channels % window.groups == 0,
              "its groups do not divide its channels");

  Shape filter = window.transposed ? Shape{incoming, channels / window.groups}
                                   : Shape{channels, incoming / window.groups};
  filter.insert(filter.end(), window.kernel.begin(), window.kernel.begin() + x.rank() - 2);
  Tensors inputs = {x, net.weight("weight", filter)};
  if (bias == Bias::yes) inputs.push_back(net.weight("bias", {channels}));
  return net.emit(Op::convolution, inputs, {net.declare(shape, x.type())}, {.window = window});
}

Tensor sparse_convolution(std::string_view name, Tensor x, std::int64_t channels, std::int64_t taps,
                          Tensor pairs) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  net.require(x.rank() == 2 && pairs.rank() == 2 && pairs.size(0).constant() >= taps,
              "it needs a row of x for each voxel, and a row of pairs for each tap");
  const Tensor weight = net.weight("weight", {channels, taps, x.size(1)});
  // spconv saves a word for each tile of rows. Its smallest tile has 32.
  return net.emit(Op::sparse_convolution, {x, weight, pairs},
                  {net.declare({pairs.size(1), channels}, x.type()),
                   net.declare({ceil_divide(pairs.size(1), 32)}, DType::i32)});
}

Tensor linear(std::string_view name, Tensor x, std::int64_t features) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Tensor weight = net.weight("weight", {features, x.size(-1)});
  const Tensor bias = net.weight("bias", {features});
  return on_rows(x, [&](Tensor rows) { return matmul(rows, weight, {.right = true}, bias); });
}

Tensor batch_norm(std::string_view name, Tensor x) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Shape channels = {x.size(1)};
  const Tensors inputs = {x, net.weight("weight", channels), net.weight("bias", channels),
                          net.constant("running_mean", channels),
                          net.constant("running_var", channels)};
  net.constant("num_batches_tracked", {}, DType::i64);
  Tensors outputs = {net.declare(x.shape(), x.type())};
  if (net.training()) {
    outputs.push_back(net.declare(channels, DType::f32));
    outputs.push_back(net.declare(channels, DType::f32));
  }
  return net.emit(Op::batch_norm, inputs, outputs, {.training = net.training()});
}

Tensor layer_norm(Tensor x, const Tensors& affine) {
  Builder& net = x.net();
  Tensors inputs = {x};
  inputs.insert(inputs.end(), affine.begin(), affine.end());
  const Shape rows = {x.size(0)};
  return net.emit(Op::layer_norm, inputs,
                  {net.declare(x.shape(), x.type()), net.declare(rows, DType::f32),
                   net.declare(rows, DType::f32)});
}

Tensor layer_norm(std::string_view name, Tensor x) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Tensors affine = {net.weight("weight", {x.size(-1)}), net.weight("bias", {x.size(-1)})};
  return on_rows(x, [&](Tensor rows) { return layer_norm(rows, affine); });
}

Tensor instance_norm(std::string_view name, Tensor x) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Shape shape = x.shape();
  const Shape channels = {shape.at(0) * shape.at(1)};
  const auto for_each_sample = [&](std::string_view weight) {
    return view(repeat(net.weight(weight, {shape[1]}), {shape[0], shape[1]}), channels);
  };
  const Tensor scale = for_each_sample("weight");
  const Tensor shift = for_each_sample("bias");
  const Tensor table = view(x, {1, channels[0], element_count({shape.begin() + 2, shape.end()})});
  // It has no running statistics, and reads none.
  const Tensor y = net.emit(Op::batch_norm, {table, scale, shift, scale, scale},
                            {net.declare(table.shape(), x.type()),
                             net.declare(channels, DType::f32), net.declare(channels, DType::f32)},
                            {.training = true});
  return view(y, shape);
}

Tensor frozen_batch_norm(std::string_view name, Tensor x) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  Shape channels(x.rank(), 1);
  channels.at(1) = x.size(1);
  const Tensor weight = net.constant("weight", channels);
  const Tensor bias = net.constant("bias", channels);
  const Tensor mean = net.constant("running_mean", channels);
  const Tensor variance = net.constant("running_var", channels);

  const Tensor scale = weight * unary(Unary::rsqrt, variance + 1e-5);
  const Tensor shift = bias - mean * scale;
  const Tensor y = x * scale + shift;
  net.hold({x, scale, shift});
  return y;
}

Tensor max_pool(std::string_view name, Tensor x, const Window& window) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  const Shape shape = slid_shape(x, x.size(1), window);
  return net.emit(Op::max_pool, {x}, {net.declare(shape, x.type()), net.declare(shape, DType::i64)},
                  {.window = window});
}

Tensor adaptive_average_pool(std::string_view name, Tensor x, std::int64_t side) {
  Builder& net = x.net();
  const auto scope = net.layer(name);
  net.require(x.rank() == 4, "adaptive pooling needs an input with four axes");
  if (side == 1) return mean(x, {2, 3});
  return net.emit(Op::resize, {x}, {net.declare({x.size(0), x.size(1), side, side}, x.type())},
                  {.average = true});
}

Tensor conv_bn_relu(std::string_view name, Tensor x, std::int64_t channels, const Window& window) {
  const auto scope = x.net().layer(name);
  return relu(batch_norm("bn", convolution("conv", x, channels, window, Bias::no)));
}

}  // namespace oombench::inline workloads
