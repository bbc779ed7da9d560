#include "workloads/core/graph/ops.hpp"

namespace oombench::inline workloads {

Tensor upload(Builder& net, const Shape& shape, DType type, const Dim& bound) {
  return net.emit(Op::upload, {}, {net.declare(shape, type)}, {.scalar = 1, .extent = bound});
}

Tensor full(Builder& net, const Shape& shape, DType type, double value) {
  return net.emit(Op::fill, {}, {net.declare(shape, type)}, {.scalar = value});
}

Tensor zeros_like(Tensor like, const Shape& shape) {
  return like.net().emit(Op::fill, {like}, {like.net().declare(shape, like.type())});
}

Tensor view(Tensor x, const Shape& shape) {
  const auto before = element_count(x.shape()).constant();
  const auto after = element_count(shape).constant();
  x.net().require(!before || !after || before == after, "a view changes the number of elements");
  return x.net().emit(Op::view, {x}, {x.net().alias(x, shape)});
}

Tensor unsqueeze(Tensor x, int axis) {
  Shape shape = x.shape();
  x.net().require(axis >= 0 && axis <= x.rank(), "its input has too few axes");
  shape.insert(shape.begin() + axis, 1);
  return view(x, shape);
}

Tensor squeeze(Tensor x, int axis) {
  Shape shape = x.shape();
  x.net().require(x.size(axis) == 1, "only an axis of extent 1 can be dropped");
  shape.erase(shape.begin() + axis);
  return view(x, shape);
}

Tensor detach(Tensor x) { return x.net().emit(Op::detach, {x}, {x.net().alias(x, x.shape())}); }

Tensor convert(Tensor x, DType type) {
  return x.net().emit(Op::copy, {x}, {x.net().declare(x.shape(), type)});
}

Tensor repeat(Tensor x, const Shape& shape) {
  return x.net().emit(Op::copy, {x}, {x.net().declare(shape, x.type())});
}

Tensor permute(Tensor x, const std::vector<int>& order) {
  x.net().require(std::ssize(order) == x.rank(), "a permutation must name every axis");
  Shape shape;
  for (const int axis : order) shape.push_back(x.size(axis));
  return x.net().emit(Op::copy, {x}, {x.net().declare(shape, x.type())}, {.permutation = order});
}

Tensor window(Tensor x, int axis, const Dim& start, const Dim& length) {
  Shape shape = x.shape();
  shape.at(axis) = length;
  return x.net().emit(Op::window, {x}, {x.net().declare(shape, x.type())},
                      {.axis = axis, .extent = start});
}

Tensor current_sample(Tensor x) { return squeeze(window(x, 0, Dim::sample(), 1), 0); }

Tensor concat(const Tensors& parts, int axis) {
  Builder& net = parts.front().net();
  Shape shape(parts.front().rank(), 1);
  shape.at(axis) = 0;
  for (const Tensor& part : parts) {
    net.require(part.rank() == std::ssize(shape), "joined tensors differ in rank");
    for (int i = 0; i < part.rank(); ++i) {
      if (i == axis) {
        shape[i] = shape[i] + part.size(i);
      } else if (part.size(i) != 1) {
        net.require(shape[i] == 1 || shape[i] == part.size(i), "joined tensors differ in shape");
        shape[i] = part.size(i);
      }
    }
  }
  return net.emit(Op::concat, parts, {net.declare(shape, parts.front().type())}, {.axis = axis});
}

Tensor narrow(Tensor x, int axis, const Dim& length) {
  Shape shape = x.shape();
  shape.at(axis) = length;
  return x.net().emit(Op::view, {x}, {x.net().alias(x, shape)},
                      {.axis = axis, .extent = length, .strided = axis > 0});
}

Tensor strided(Tensor x) {
  return x.net().emit(Op::view, {x}, {x.net().alias(x, x.shape())}, {.strided = true});
}

Tensor with_copied_gradient(Tensor x) { return narrow(x, 0, x.size(0)); }

Tensor concat_with_shared_gradient(const Tensors& parts, int axis) {
  const Tensor joined = concat(parts, axis);
  joined.net().graph().nodes.back().attributes.strided = true;
  return joined;
}

Tensor concat_samples(Tensor per_sample) {
  Builder& net = per_sample.net();
  Shape shape = per_sample.shape();
  shape.at(0) = sum_over_samples(shape[0]);
  return net.emit(Op::concat, {per_sample}, {net.declare(shape, per_sample.type())});
}

Tensor stack_samples(Tensor per_sample, const Shape& shape) {
  Builder& net = per_sample.net();
  net.require(per_sample.rank() == std::ssize(shape) && per_sample.size(0) == 1,
              "a sample must have the batch's axes, and extent 1 along the first");
  return net.emit(Op::stack, {per_sample}, {net.declare(shape, per_sample.type())});
}

Tensor resize(Tensor x, const Dim& height, const Dim& width) {
  x.net().require(x.rank() == 4, "resizing needs an input with four axes");
  return x.net().emit(Op::resize, {x},
                      {x.net().declare({x.size(0), x.size(1), height, width}, x.type())});
}

}  // namespace oombench::inline workloads
