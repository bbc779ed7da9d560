#include "workloads/core/graph/ops.hpp"

namespace oombench::inline workloads {
namespace {

Shape broadcast(Tensor a, Tensor b) {
  if (a.rank() < b.rank()) std::swap(a, b);
  Shape shape = a.shape();
  for (int axis = -b.rank(); axis < 0; ++axis) {
    Dim& extent = shape[a.rank() + axis];
    if (b.size(axis) == 1) continue;
    a.net().require(extent == 1 || extent == b.size(axis), "its inputs' shapes do not agree");
    extent = b.size(axis);
  }
  return shape;
}

DType promoted(DType a, DType b) {
  if (is_floating(a) != is_floating(b)) return is_floating(a) ? a : b;
  return element_bytes(a) >= element_bytes(b) ? a : b;
}

Tensor reduce(Tensor x, const std::vector<int>& axes, bool average) {
  Shape shape = axes.empty() ? Shape{} : x.shape();
  for (const int axis : axes) {
    x.net().require(axis < x.rank(), "its input has too few axes");
    shape[axis] = 1;
  }
  return x.net().emit(Op::reduce, {x}, {x.net().declare(shape, x.type())}, {.average = average});
}

Indexed extremum(Binary which, Tensor x, int axis) {
  Shape shape = x.shape();
  shape.at(axis) = 1;
  const Indexed result{x.net().declare(shape, x.type()), x.net().declare(shape, DType::i64)};
  x.net().emit(Op::extremum, {x}, {result.values, result.indices}, {.binary = which, .axis = axis});
  return result;
}

}  // namespace

Tensor unary(Unary function, Tensor x, double scalar) {
  return x.net().emit(Op::unary, {x}, {x.net().declare(x.shape(), x.type())},
                      {.unary = function, .scalar = scalar});
}

Tensor unary_in_place(Unary function, Tensor x, double scalar) {
  x.net().require(saved_by(function) != Saved::input, "its gradient needs the input it overwrites");
  return x.net().emit(Op::unary, {x}, {x.net().alias(x, x.shape())},
                      {.unary = function, .scalar = scalar});
}

Tensor unary_in_place_on_view(Unary function, Tensor x, double scalar) {
  const Tensor y = unary_in_place(function, x, scalar);
  x.net().graph().nodes.back().attributes.strided = true;
  return with_copied_gradient(y);
}

Tensor relu(Tensor x) { return unary_in_place(Unary::relu, x); }

Tensor relu6(Tensor x) { return unary(Unary::clamp_min, x, 0); }

Tensor dropout(Tensor x) {
  return x.net().training() ? x * upload(x.net(), x.shape(), DType::u8, 2) : x;
}

Tensor binary(Binary function, Tensor a, Tensor b, const std::optional<Shape>& expanded) {
  const DType type = function == Binary::greater ? DType::u8 : promoted(a.type(), b.type());
  return a.net().emit(Op::binary, {a, b},
                      {a.net().declare(expanded.value_or(broadcast(a, b)), type)},
                      {.binary = function});
}

Tensor add_in_place(Tensor a, Tensor b) {
  a.net().require(broadcast(a, b) == a.shape(), "the sum does not fit in its first input");
  return a.net().emit(Op::binary, {a, b}, {a.net().alias(a, a.shape())}, {.binary = Binary::add});
}

Tensor matmul(Tensor a, Tensor b, Transposed transposed, std::optional<Tensor> bias) {
  Builder& net = a.net();
  net.require(a.rank() == b.rank() && (a.rank() == 2 || (a.rank() == 3 && a.size(0) == b.size(0))),
              "a matrix product needs two matrices, or two batches of them");
  net.require(a.size(transposed.left ? -2 : -1) == b.size(transposed.right ? -1 : -2),
              "the inner extents of a matrix product differ");
  Shape shape = {a.size(transposed.left ? -1 : -2), b.size(transposed.right ? -2 : -1)};
  if (a.rank() == 3) shape.insert(shape.begin(), a.size(0));
  Tensors inputs = {a, b};
  if (bias) inputs.push_back(*bias);
  return net.emit(Op::matmul, inputs, {net.declare(shape, a.type())},
                  {.transpose_left = transposed.left, .transpose_right = transposed.right});
}

Tensor attention(Tensor queries, Tensor keys, Tensor values, bool tokens_first,
                 const Tensors& masks) {
  Builder& net = queries.net();
  net.require(queries.rank() == 3 && keys.rank() == 3 && values.rank() == 3 &&
                  queries.size(0) == keys.size(0) && keys.size(0) == values.size(0) &&
                  queries.size(2) == keys.size(2) && keys.size(1) == values.size(1),
              "the shapes of its queries, keys and values do not agree");
  Tensors inputs = {queries, keys, values};
  inputs.insert(inputs.end(), masks.begin(), masks.end());
  return net.emit(Op::attention, inputs,
                  {net.declare({queries.size(0), queries.size(1), values.size(2)}, queries.type()),
                   net.declare({queries.size(0), queries.size(1)}, DType::f32)},
                  {.strided = tokens_first});
}

Tensor sum(Tensor x, const std::vector<int>& axes) { return reduce(x, axes, false); }
Tensor mean(Tensor x, const std::vector<int>& axes) { return reduce(x, axes, true); }
Indexed max_along(Tensor x, int axis) { return extremum(Binary::maximum, x, axis); }
Indexed min_along(Tensor x, int axis) { return extremum(Binary::minimum, x, axis); }

Tensor log_softmax(Tensor x) {
  return x.net().emit(Op::log_softmax, {x}, {x.net().declare(x.shape(), x.type())});
}

Tensor cross_entropy(Tensor logits, Tensor labels) {
  Builder& net = logits.net();
  net.require(logits.rank() == 2 && labels.shape() == Shape{logits.size(0)},
              "cross entropy needs one label for each row of scores");
  const Tensor log_probabilities = log_softmax(logits);
  return net.emit(Op::nll_loss, {log_probabilities, labels}, {net.declare({}, logits.type())});
}

Tensor loss_of_each_element(Loss loss, Tensor x, Tensor target) {
  Builder& net = x.net();
  net.require(x.shape() == target.shape(), "prediction and target differ in shape");
  return net.emit(Op::pointwise_loss, {x, target}, {net.declare(x.shape(), x.type())},
                  {.loss = loss});
}

Tensor pointwise_loss(Loss loss, Tensor x, Tensor target) {
  return mean(loss_of_each_element(loss, x, target));
}

}  // namespace oombench::inline workloads
