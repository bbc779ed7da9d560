// Operators that cut, join and enlarge.

#include <numeric>

#include "workloads/import/onnx/elements.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

constexpr std::string_view kSplitsBatch =
    "it takes samples out of the batch, so its sizes do not follow from the batch size";

/// A part of the first input that, as in PyTorch, takes no memory and keeps the whole alive. It is
/// always the leading part, since only its size matters.
Value narrowed(const Step& step, const Shape& shape) {
  Tensor x = step.tensor(0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (shape[axis] == x.size(axis)) continue;
    require(step.sizes.lowest(shape[axis]) > 0, "a piece is empty at some batch or input size");
    require(step.sizes.lowest(x.size(axis) - shape[axis]) >= 0, "a piece is larger than its input");
    Shape next = x.shape();
    next[axis] = shape[axis];
    x = step.net.emit(Op::view, {x}, {step.net.alias(x, next)},
                      {.axis = axis, .extent = shape[axis]});
  }
  Value part = value_of(x);
  part.order = step.in(0).order;
  if (part.order.empty() && shape != step.in(0).shape) {
    part.order.resize(shape.size());
    std::iota(part.order.begin(), part.order.end(), 0);
  }
  return part;
}

/// The first input from `starts` on, in `strides`.
Value piece(const Step& step, const Shape& wanted, const Shape& starts, const Integers& strides) {
  const Value& x = step.in(0);
  const Shape shape = step.all.checked(wanted);
  if (x.numbers && is_small(shape)) {
    const Integers first = fixed_extents(step.sizes.settled(starts));
    return tabulated(shape, x.type, [&](Integers position) {
      for (int i = 0; i < x.rank(); ++i) position[i] = first[i] + position[i] * strides[i];
      return element_of(x, position);
    });
  }
  if (step.sizes.count(shape) == 0) return {shape, x.type};

  for (int axis = 0; axis < x.rank(); ++axis) {
    require(!step.sizes.depends_on_batch(x.shape[axis]) || step.sizes.depends_on_batch(shape[axis]),
            kSplitsBatch);
  }
  return narrowed(step, shape);
}

Dim from_start(const Step& step, const Dim& index, const Dim& extent) {
  if (step.sizes.lowest(index) >= 0) return index;
  require(step.sizes.highest(index) < 0, "a bound changes sign with the input's size");
  return index + extent;
}

void slice(const Step& step) {
  const Value& x = step.in(0);
  const Shape firsts = step.extents(1, "starts");
  const Shape ends = step.extents(2, "ends");
  const Integers axes = step.integers(3, "axes");
  const Integers given_strides = step.integers(4, "steps");
  const std::size_t count = firsts.size();
  require(ends.size() == count && (axes.empty() || axes.size() == count) &&
              (given_strides.empty() || given_strides.size() == count),
          "its starts, ends, axes and steps differ in number");
  Shape shape = x.shape;
  Shape starts(x.rank(), 0);
  Integers strides(x.rank(), 1);
  for (std::size_t i = 0; i < count; ++i) {
    const int axis = axis_within(axes.empty() ? static_cast<std::int64_t>(i) : axes[i], x.rank());
    const Dim& extent = x.shape[axis];
    const std::int64_t stride = strides[axis] = given_strides.empty() ? 1 : given_strides[i];
    require(stride != 0, "its step is 0");
    const Dim last = stride > 0 ? extent : extent - 1;
    const Dim end =
        ends[i] == step.as_exported(extent) ? extent : from_start(step, ends[i], extent);
    starts[axis] = min(max(from_start(step, firsts[i], extent), 0), last);
    const Dim span = min(max(end, stride > 0 ? 0 : -1), last) - starts[axis];
    shape[axis] = max(ceil_divide(stride > 0 ? span : 0 - span, std::abs(stride)), 0);
  }
  step.set(piece(step, shape, starts, strides));
}

/// The first input cut along `axis`: into `lengths`, or else into `count` pieces of `share`.
std::vector<Value> pieces(const Step& step, int axis, const Shape& lengths, std::size_t count,
                          const Dim& share) {
  const Value& x = step.in(0);
  std::vector<Value> parts;
  Shape starts(x.rank(), 0);
  for (std::size_t i = 0; i < count; ++i) {
    Shape shape = x.shape;
    shape[axis] = lengths.empty() ? min(share, x.shape[axis] - starts[axis]) : lengths[i];
    parts.push_back(piece(step, shape, starts, Integers(x.rank(), 1)));
    starts[axis] = step.sizes.settled(starts[axis] + shape[axis]);
  }
  require(starts[axis] == x.shape[axis], "its parts do not add up to its input");
  return parts;
}

void split(const Step& step) {
  const int axis = axis_within(step.integer("axis", 0), step.in(0).rank());
  const std::size_t count = step.node.outputs.size();
  const Shape lengths = step.extents(1, "split");
  require(lengths.empty() || lengths.size() == count, "it needs one length for each output");
  const Dim share = ceil_divide(step.in(0).shape[axis], static_cast<std::int64_t>(count));
  std::size_t output = 0;
  for (Value& part : pieces(step, axis, lengths, count, share)) step.set(std::move(part), output++);
}

void split_to_sequence(const Step& step) {
  const int axis = axis_within(step.integer("axis", 0), step.in(0).rank());
  Shape lengths = step.extents(1);
  require(!lengths.empty(), "it needs the length of its parts");
  const Dim share = lengths[0];
  std::int64_t count = std::ssize(lengths);
  if (step.in(1).rank() == 0) {
    count = fixed_extents({step.sizes.settled(ceil_divide(step.in(0).shape[axis], share))})[0];
    lengths.clear();
  }
  require(count > 0 && count <= kMostKnownElements, "it must make from 1 to 256 parts");
  step.set({.shape = {}, .items = pieces(step, axis, lengths, count, share)});
}

void item_of_sequence(const Step& step) {
  const std::vector<Value>& items = step.in(0).items;
  const Integers position = step.integers(1, "position");
  const auto count = std::ssize(items);
  require(position.size() == 1 && position[0] >= -count && position[0] < count,
          "its sequence has no such item");
  step.set(items[(position[0] + count) % count]);
}

void gather_slices(const Step& step) {
  const Value& x = step.in(0);
  const Value& indices = step.in(1);
  const int axis = axis_within(step.integer("axis", 0), x.rank());
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  shape = step.all.checked(shape);
  if (step.is_foldable() && is_small(shape)) {
    return step.set(tabulated(shape, x.type, [&](Integers position) {
      const auto first = position.begin() + axis;
      const Dim index = element_of(indices, {first, first + indices.rank()}).floor();
      position.insert(position.erase(first, first + indices.rank()),
                      fixed_extents({from_start(step, index, x.shape[axis])})[0]);
      return element_of(x, position);
    }));
  }
  // The dynamo exporter spells as_strided as a choice of every element, by constant indices.
  if (x.rank() == 1 && step.sizes.depends_on_batch(x.shape[0]) && !shape.empty() &&
      shape[0] == step.all.exported_batch && element_count(shape) == step.as_exported(x.shape[0])) {
    shape[0] = Dim::batch();
    return step.set({.shape = shape, .type = x.type, .tensor = step.viewed(step.tensor(0), shape)});
  }
  require(!step.sizes.depends_on_batch(x.shape[axis]) ||
              step.sizes.depends_on_batch(step.sizes.count(indices.shape)),
          kSplitsBatch);
  if (indices.rank() == 0) {
    Shape one_slice = x.shape;
    one_slice[axis] = 1;
    const Value slice = narrowed(step, one_slice);
    Value y = value_of(step.viewed(*slice.tensor, shape));
    y.order = scattered_order(y.rank());
    return step.set(std::move(y));
  }
  const Tensor table = step.tensor(0);
  step.set(value_of(gather(table, step.tensor(1), axis)));
}

Shape joined_shape(const Step& step, int axis) {
  Shape shape = step.in(0).shape;
  for (std::size_t i = 1; i < step.node.inputs.size(); ++i) {
    const Shape& part = step.in(i).shape;
    if (part.size() != shape.size()) step.refuse_shapes(shape, part);
    for (int other = 0; other < std::ssize(shape); ++other) {
      if (other == axis) continue;
      if (step.as_exported(part[other]) != step.as_exported(shape[other]))
        step.refuse_shapes(step.in(0).shape, part);
      if (step.sizes.depends_on_batch(part[other])) shape[other] = part[other];
    }
    shape[axis] = step.sizes.settled(shape[axis] + part[axis]);
  }
  return step.all.checked(shape);
}

void join(const Step& step) {
  const int axis = axis_within(step.integer("axis", 1), step.in(0).rank());
  const Shape shape = joined_shape(step, axis);
  if (step.is_foldable() && is_small(shape)) {
    return step.set(tabulated(shape, step.in(0).type, [&](Integers position) {
      for (std::size_t i = 0;; ++i) {
        const std::int64_t length = step.in(i).shape[axis].constant().value();
        if (position[axis] < length) return element_of(step.in(i), position);
        position[axis] -= length;
      }
    }));
  }
  Tensors parts;
  for (std::size_t i = 0; i < step.node.inputs.size(); ++i) {
    Shape part = shape;
    part[axis] = step.in(i).shape[axis];
    if (part[axis] != 0) parts.push_back(step.rebatched(step.tensor(i), part));
  }
  const Tensor y = step.declare(shape, step.in(0).type);
  step.set(fresh(step.net.emit(Op::concat, parts, {y}, {.axis = axis})));
}

void expand(const Step& step) {
  const Value& x = step.in(0);
  const Shape shape = step.all.checked(step.broadcast(x.shape, step.all.checked(step.extents(1))));
  if (x.numbers && is_small(shape)) {
    return step.set(
        tabulated(shape, x.type, [&](const Integers& at) { return element_of(x, at); }));
  }
  // A view of a constant: the dynamo exporter makes one of zeros for each absent bias.
  if (x.numbers && element_count(shape).constant()) return step.set({shape, x.type});
  const Tensor source = step.rebatched(step.tensor(0), shape);
  if (shape == source.shape()) return step.set(value_of(source));
  step.set(value_of(step.net.emit(Op::copy, {source}, {step.declare(shape, x.type)})));
}

void tile(const Step& step) {
  const Value& x = step.in(0);
  Shape shape = step.extents(1);
  require(shape.size() == x.shape.size(), "it needs one count for each axis");
  for (int axis = 0; axis < x.rank(); ++axis) shape[axis] = shape[axis] * x.shape[axis];
  step.set(fresh(step.windowed(step.tensor(0), shape)));
}

}  // namespace

Translators piece_operators() {
  return {{"Slice", slice},
          {"Split", split},
          {"Gather", gather_slices},
          {"Concat", join},
          {"Expand", expand},
          {"Tile", tile},
          {"SplitToSequence", split_to_sequence},
          {"SequenceAt", item_of_sequence}};
}

}  // namespace oombench::onnx
