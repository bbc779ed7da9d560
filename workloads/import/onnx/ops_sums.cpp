// Operators that sum along axes: matrix products, reductions and norms.

#include <algorithm>
#include <numeric>

#include "workloads/core/graph/layers.hpp"
#include "workloads/import/onnx/elements.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

Tensor floating_input(const Step& step, std::size_t input) {
  require(is_floating(step.in(input).type), "its input is not of a floating type");
  return step.memory(input);
}

/// A matrix product with the step's third input, if it has one, added to each row.
Tensor product_with_bias(const Step& step, Tensor a, Tensor b, Transposed transposed,
                         const Shape& wanted) {
  const Shape shape = step.all.checked(wanted);
  if (a.size(transposed.left ? -2 : -1) != b.size(transposed.right ? -1 : -2))
    step.refuse_shapes(step.in(0).shape, step.in(1).shape);
  const bool is_row = step.has(2) && step.in(2).shape == Shape{b.size(transposed.right ? -2 : -1)};
  const auto bias = is_row ? std::optional(floating_input(step, 2)) : std::nullopt;
  const Tensor y = step.viewed(matmul(a, b, transposed, bias), shape);
  if (!step.has(2) || is_row) return y;
  require(shape.size() <= kMaxRank, "its result has more than five axes");
  const Shape total = step.all.checked(step.broadcast(shape, step.in(2).shape));
  const Tensor product = step.rebatched(y, total);
  return product + step.rebatched(step.tensor(2), total);
}

void general_product(const Step& step) {
  require(step.in(0).rank() >= 2 && step.in(1).rank() == 2, "it needs two matrices");
  // The oldest exports leave it to Gemm to flatten its input.
  const Shape& from = step.in(0).shape;
  const Tensor a = step.viewed(floating_input(step, 0),
                               {from[0], element_count({from.begin() + 1, from.end()})});
  const Tensor b = floating_input(step, 1);
  const Transposed transposed{step.integer("transA", 0) != 0, step.integer("transB", 0) != 0};
  const Shape shape = {a.size(transposed.left ? 1 : 0), b.size(transposed.right ? 0 : 1)};
  step.set(fresh(product_with_bias(step, a, b, transposed, shape)));
}

/// An operand as one stack of matrices. That takes a copy unless its leading axes are all there,
/// and in order.
Tensor stacked(const Step& step, std::size_t input, const Shape& own, const Shape& leading) {
  const Shape own_leading(own.begin(), own.end() - 2);
  const Dim count = step.sizes.count(leading);
  Tensor x = step.viewed(floating_input(step, input),
                         {element_count(own_leading), own.end()[-2], own.back()});
  if (x.size(0) != count) return step.windowed(x, {count, x.size(1), x.size(2)});
  const std::vector<int>& order = step.in(input).order;
  const bool is_strided = order.size() > 3 && std::min(order.end()[-2], order.back()) <
                                                  static_cast<int>(order.size()) - 2;
  return is_strided ? convert(x, x.type()) : x;
}

void matrix_product(const Step& step) {
  Shape left = step.in(0).shape;
  Shape right = step.in(1).shape;
  require(!left.empty() && !right.empty(), "it cannot multiply scalars");
  if (right.size() <= 2) {
    Shape shape(left.begin(), left.end() - 1);
    Tensor a = step.viewed(floating_input(step, 0), {element_count(shape), left.back()});
    if (!step.in(0).order.empty()) a = convert(a, a.type());
    if (right.size() == 2) shape.push_back(right[1]);
    right.resize(2, 1);
    const Tensor b = step.viewed(floating_input(step, 1), right);
    return step.set(fresh(product_with_bias(step, a, b, {}, shape)));
  }
  const bool is_vector = left.size() == 1;
  if (is_vector) left.insert(left.begin(), 1);
  Shape shape = step.broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  const Tensor a = stacked(step, 0, left, shape);
  const Tensor b = stacked(step, 1, right, shape);
  if (!is_vector) shape.push_back(left.end()[-2]);
  shape.push_back(right.back());
  step.set(fresh(product_with_bias(step, a, b, {}, shape)));
}

// The kernels read their operands where they lie, and write their result with the heads last.
void fused_attention(const Step& step) {
  const Shape& queries = step.in(0).shape;
  const Shape& values = step.in(2).shape;
  require(queries.size() > 1 && step.in(1).rank() > 1 && values.size() > 1, "it needs matrices");
  Shape shape(queries.begin(), queries.end() - 2);
  const Dim heads = step.sizes.count(shape);
  const auto by_head = [&](std::size_t input, const Dim& tokens, const Dim& features) {
    const Tensor x = floating_input(step, input);
    const Dim own = step.sizes.settled(step.sizes.count(x.shape()) / (tokens * features));
    const Tensor table = step.viewed(x, {own, tokens, features});
    return own == heads ? table : step.windowed(table, {heads, tokens, features});
  };
  const Tensor q = by_head(0, queries.end()[-2], queries.back());
  const Tensor k = by_head(1, values.end()[-2], queries.back());
  const Tensor v = by_head(2, values.end()[-2], values.back());
  Tensors masks;
  for (std::size_t input = 3; input < step.node.inputs.size(); ++input) {
    if (step.in(input).tensor || step.in(input).rank() > 0) masks.push_back(step.memory(input));
  }
  shape.insert(shape.end(), {queries.end()[-2], values.back()});
  Value y{.shape = shape, .tensor = step.viewed(attention(q, k, v, false, masks), shape)};
  if (y.rank() == 4) y.order = {0, 2, 1, 3};
  step.set(std::move(y));
}

/// The axes that a reduction sums over, and the shape of its result.
std::pair<std::vector<int>, Shape> reduction_of(const Step& step) {
  const Value& x = step.in(0);
  const bool is_global = step.node.type.starts_with("Global");
  const bool is_arg = step.node.type.starts_with("Arg");
  const Integers given = is_arg ? Integers{step.integer("axis", 0)} : step.integers(1, "axes");
  const bool takes_all = given.empty() && step.integer("noop_with_empty_axes", 0) == 0;
  std::vector<bool> is_reduced(x.rank(), takes_all);
  for (const std::int64_t axis : given) is_reduced[axis_within(axis, x.rank())] = true;
  std::vector<int> axes;
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool reduced = is_global ? axis >= 2 : is_reduced[axis];
    if (reduced) axes.push_back(axis);
    if (!reduced || step.integer("keepdims", 1) != 0) shape.push_back(reduced ? 1 : x.shape[axis]);
  }
  return {axes, shape};
}

void reduce_axes(const Step& step) {
  const std::string& type = step.node.type;
  const auto [axes, shape] = reduction_of(step);
  if (type == "ReduceProd" && step.in(0).numbers && element_count(shape) == 1) {
    Number product = 1;
    for (const Number& factor : *step.in(0).numbers)
      product = (product * factor).settled(step.sizes);
    return step.set({shape, step.in(0).type, Numbers{product}});
  }
  Tensor y = step.tensor(0);
  if (axes.empty()) return step.set(value_of(y));
  if (type.starts_with("Arg")) {
    y = max_along(y, axes[0]).indices;
  } else if (type == "ReduceMean" || type == "GlobalAveragePool") {
    y = mean(y, axes);
  } else if (type == "ReduceSum") {
    y = sum(y, axes);
  } else if (type.ends_with("Max") || type.ends_with("Min") || type == "GlobalMaxPool") {
    y = mean(relu6(y), axes);  // Keeps its input.
  } else {
    y = sum(unary(Unary::square, y), axes);  // Keeps its input, in fp32.
  }
  step.set(value_of(step.viewed(y, shape)));
}

// It trains on the batch's statistics whatever mode it was exported in.
void normalize_batch(const Step& step) {
  Builder& net = step.net;
  require(step.in(0).rank() >= 2, "its input has no channels");
  const Tensor x = floating_input(step, 0);
  const Shape channels = {x.size(1)};
  const std::string suffix = "#" + std::to_string(step.node.index);
  const Tensors inputs = {x, step.viewed(floating_input(step, 1), channels),
                          step.viewed(floating_input(step, 2), channels),
                          net.constant("running_mean" + suffix, channels),
                          net.constant("running_var" + suffix, channels)};
  net.constant("num_batches_tracked" + suffix, {}, DType::i64);
  Tensors outputs = {net.declare(x.shape(), x.type())};
  for (int i = 0; net.training() && i < 2; ++i)
    outputs.push_back(net.declare(channels, DType::f32));
  step.set_alike(net.emit(Op::batch_norm, inputs, outputs, {.training = net.training()}), true);
}

/// As PyTorch runs an instance norm: a batch norm with a channel for each row.
Tensor instance_norm(Tensor x) {
  Builder& net = x.net();
  const Shape rows = {x.size(0)};
  const Tensor table = view(x, {1, x.size(0), x.size(1)});
  const Tensor one = full(net, rows, DType::f32, 1);
  return net.emit(Op::batch_norm, {table, one, one, one, one},
                  {net.declare(table.shape(), x.type()), net.declare(rows, DType::f32),
                   net.declare(rows, DType::f32)},
                  {.training = true});
}

enum class Norm : std::uint8_t { layer, group, instance };

/// Normalizes each of `rows` equal parts of the input. It keeps the input, and two numbers a row.
void normalize_rows(const Step& step, const Dim& rows, Norm norm) {
  const Tensor x = floating_input(step, 0);
  const Tensor table = step.viewed(x, {rows, element_count(x.shape()) / rows});
  Tensors affine;
  for (std::size_t input = 1; input <= 2; ++input) {
    if (step.has(input)) affine.push_back(floating_input(step, input));
  }
  const auto is_per_column = [&](Tensor weight) {
    return element_count(weight.shape()) == table.size(1);
  };
  Tensors own_affine;
  if (norm == Norm::layer && std::count_if(affine.begin(), affine.end(), is_per_column) == 2) {
    for (const Tensor weight : std::exchange(affine, {}))
      own_affine.push_back(step.viewed(weight, {table.size(1)}));
  }
  Tensors contiguous;
  if (!step.in(0).order.empty()) contiguous.push_back(convert(detach(x), x.type()));
  Tensor y = norm == Norm::instance ? instance_norm(table) : layer_norm(table, own_affine);
  step.net.hold(contiguous);
  // A scale and a shift of any other shape get their gradients with no further map.
  for (const Tensor weight : affine) y = add_in_place(y, mean(weight));
  step.set({.shape = step.in(0).shape, .tensor = view(y, x.shape()), .is_overwritable = true});
}

void normalize_layers(const Step& step) {
  const Value& x = step.in(0);
  const int axis = axis_within(step.integer("axis", -1), x.rank());
  normalize_rows(step, element_count({x.shape.begin(), x.shape.begin() + axis}), Norm::layer);
}

void normalize_groups(const Step& step) {
  const Value& x = step.in(0);
  require(x.rank() >= 2, "its input has no channels");
  const bool has_groups = step.node.type == "GroupNormalization";
  // One that was fused has a fourth input: the shape (batch, groups, rest).
  const Shape grouped = step.extents(3);
  const Dim given = grouped.size() > 1 ? grouped[1] : step.integer("num_groups", 0);
  const Dim groups = has_groups ? given : x.shape[1];
  require(step.sizes.lowest(groups) > 0, "it has no groups");
  normalize_rows(step, x.shape[0] * groups, has_groups ? Norm::group : Norm::instance);
}

}  // namespace

Translators sum_operators() {
  Translators all = {{"Gemm", general_product},
                     {"MatMul", matrix_product},
                     {"FusedAttention", fused_attention},
                     {"BatchNormalization", normalize_batch},
                     {"LayerNormalization", normalize_layers},
                     {"GroupNormalization", normalize_groups},
                     {"InstanceNormalization", normalize_groups}};
  for (const std::string_view type :
       {"GlobalAveragePool", "GlobalMaxPool", "ArgMax", "ArgMin", "ReduceMean", "ReduceSum",
        "ReduceMax", "ReduceMin", "ReduceProd", "ReduceL1", "ReduceL2", "ReduceSumSquare",
        "ReduceLogSumExp"}) {
    all.emplace_back(type, reduce_axes);
  }
  return all;
}

}  // namespace oombench::onnx
