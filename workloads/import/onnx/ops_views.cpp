// Operators that give their input another shape. As in PyTorch, most of them copy nothing.

#include <algorithm>
#include <numeric>

#include "workloads/import/onnx/elements.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, Dim(1));
  return shape;
}

/// The first input under another shape of as many elements.
Value reshaped(const Step& step, const Shape& wanted) {
  const Value& x = step.in(0);
  Value y{.shape = step.all.checked(wanted), .type = x.type, .numbers = x.numbers};
  if (step.sizes.count(y.shape) != step.sizes.count(x.shape)) step.refuse_shapes(x.shape, y.shape);
  if (x.numbers) {
    fixed_extents(y.shape);
  } else if (!x.tensor && step.all.lifetimes.only_reader(step.node.input(0)) == &step.node) {
    y.is_weight = x.is_weight;
  } else {
    y.tensor = step.viewed(step.memory(0), y.shape);
  }
  return y;
}

// A transposed view has to be copied before its axes can be merged.
void set_reshaped(const Step& step, const Shape& shape) {
  const Value& x = step.in(0);
  Value y = reshaped(step, shape);
  if (y.tensor && !x.order.empty()) {
    if (without_ones(x.shape) != without_ones(y.shape)) {
      y.tensor = convert(*y.tensor, y.type);
      y.is_overwritable = true;
    } else {
      y.order = scattered_order(y.rank());
    }
  }
  step.set(std::move(y));
}

// Exporters store equal weights once, and give each further use an Identity of its own.
void identity(const Step& step) {
  Value y = step.in(0);
  if (y.is_weight) y.tensor.reset();
  y.is_overwritable = step.may_overwrite(0);
  step.set(std::move(y));
}

/// Finds the axis of `shape` that holds the export's batch, and gives it the job's. That is the one
/// with as many elements before it as the batch had in the input.
void put_batch_into(const Step& step, Shape& shape) {
  Sizes& sizes = step.sizes;
  const std::int64_t batch = step.all.exported_batch;
  Dim outside = 1;
  for (const Dim& extent : step.in(0).shape) {
    if (sizes.depends_on_batch(extent)) break;
    outside = sizes.settled(outside * extent);
  }
  Dim* chosen = nullptr;
  Dim before = 1;
  for (Dim& extent : shape) {
    const bool is_multiple = sizes.settled(extent / batch * batch) == extent;
    const bool is_nearer = chosen == nullptr || sizes.lowest(outside - before) >= 0;
    if (is_multiple && is_nearer) chosen = &extent;
    if (chosen != nullptr && before == outside) break;
    before = sizes.settled(before * extent);
  }
  require(chosen != nullptr,
          "it spreads the batch over several axes; export it with a dynamic one");
  *chosen = sizes.settled(*chosen / batch) * Dim::batch();
}

void reshape(const Step& step) {
  Sizes& sizes = step.sizes;
  const Shape& from = step.in(0).shape;
  Shape shape = step.extents(1, "shape");
  require(shape.size() <= kMostAxes, "a tensor has more than 8 axes");
  for (std::size_t axis = 0; axis < std::min(shape.size(), from.size()); ++axis) {
    if (shape[axis] == 0 && step.integer("allowzero", 0) == 0) shape[axis] = from[axis];
  }
  const auto has_batch = [&](const Dim& extent) { return sizes.depends_on_batch(extent); };
  const bool is_frozen = step.all.exported_batch > 0 &&
                         std::any_of(from.begin(), from.end(), has_batch) &&
                         std::none_of(shape.begin(), shape.end(), has_batch);
  if (const auto rest = std::find(shape.begin(), shape.end(), Dim(-1)); rest != shape.end()) {
    *rest = 1;
    const Dim count = sizes.count(from);
    *rest = sizes.settled((is_frozen ? step.as_exported(count) : count) / sizes.count(shape));
  }
  if (is_frozen) put_batch_into(step, shape);
  set_reshaped(step, shape);
}

void flatten(const Step& step) {
  const Value& x = step.in(0);
  const std::int64_t given = step.integer("axis", 1);
  const auto middle = x.shape.begin() + (given == x.rank() ? given : axis_within(given, x.rank()));
  set_reshaped(step, {step.sizes.count({x.shape.begin(), middle}),
                      step.sizes.count({middle, x.shape.end()})});
}

std::vector<int> sorted_axes(const Integers& given, int rank) {
  std::vector<int> axes;
  for (const std::int64_t axis : given) axes.push_back(axis_within(axis, rank));
  std::sort(axes.begin(), axes.end());
  require(std::adjacent_find(axes.begin(), axes.end()) == axes.end(), "it names an axis twice");
  return axes;
}

void squeeze_axes(const Step& step) {
  Shape shape = step.in(0).shape;
  const std::vector<int> axes = sorted_axes(step.integers(1, "axes"), step.in(0).rank());
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    require(!step.sizes.depends_on_batch(shape[*axis]),
            "it drops the batch axis, so the model takes only one sample at a time");
    shape.erase(shape.begin() + *axis);
  }
  set_reshaped(step, axes.empty() ? without_ones(shape) : shape);
}

void unsqueeze_axes(const Step& step) {
  Shape shape = step.in(0).shape;
  const Integers given = step.integers(1, "axes");
  for (const int axis : sorted_axes(given, static_cast<int>(shape.size() + given.size())))
    shape.insert(shape.begin() + axis, 1);
  set_reshaped(step, shape);
}

void transpose(const Step& step) {
  const Value& x = step.in(0);
  Integers axes = step.integers("perm");
  if (axes.empty()) {
    axes.resize(x.rank());
    std::iota(axes.rbegin(), axes.rend(), 0);
  }
  require(std::ssize(sorted_axes(axes, x.rank())) == x.rank(), "it must name every axis");
  Shape shape;
  std::vector<int> order;
  for (std::int64_t& axis : axes) {
    axis = axis_within(axis, x.rank());
    shape.push_back(x.shape[axis]);
    order.push_back(x.order.empty() ? static_cast<int>(axis) : x.order[axis]);
  }
  if (x.numbers) {
    return step.set(tabulated(shape, x.type, [&](const Integers& position) {
      Integers source(position.size());
      for (std::size_t i = 0; i < axes.size(); ++i) source[axes[i]] = position[i];
      return element_of(x, source);
    }));
  }
  Value y = reshaped(step, shape);
  if (y.tensor && (x.is_piece() || !std::is_sorted(order.begin(), order.end())))
    y.order = std::move(order);
  step.set(std::move(y));
}

void move_blocks(const Step& step) {
  const Tensor x = step.tensor(0);
  const std::int64_t side = step.integer("blocksize", 0);
  require(x.rank() == 4 && side > 0, "it needs an input with four axes, and a block size");
  const Dim area = Dim(side) * side;
  const Shape shape = step.node.type == "DepthToSpace"
                          ? Shape{x.size(0), x.size(1) / area, x.size(2) * side, x.size(3) * side}
                          : Shape{x.size(0), x.size(1) * area, x.size(2) / side, x.size(3) / side};
  step.set(fresh(convert(step.viewed(x, shape), x.type())));
}

}  // namespace

Translators view_operators() {
  return {{"Identity", identity},        {"Reshape", reshape},          {"Flatten", flatten},
          {"Squeeze", squeeze_axes},     {"Unsqueeze", unsqueeze_axes}, {"Transpose", transpose},
          {"DepthToSpace", move_blocks}, {"SpaceToDepth", move_blocks}};
}

}  // namespace oombench::onnx
