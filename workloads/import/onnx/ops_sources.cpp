// Operators that make a tensor from shapes alone.

#include <algorithm>

#include "workloads/import/onnx/elements.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

void shape_of(const Step& step) {
  const Value& x = step.in(0);
  const auto bound = [&](std::string_view name, std::int64_t otherwise) {
    const std::int64_t given = step.integer(name, otherwise);
    return std::clamp<std::int64_t>(given < 0 ? given + x.rank() : given, 0, x.rank());
  };
  Numbers extents;
  for (auto axis = bound("start", 0); axis < bound("end", x.rank()); ++axis)
    extents.push_back(Number::of(x.shape[axis]));
  step.set({{std::ssize(extents)}, DType::i64, extents});
}

void size_of(const Step& step) {
  step.set({{}, DType::i64, Numbers{Number::of(step.sizes.count(step.in(0).shape))}});
}

void constant_of_shape(const Step& step) {
  const Shape shape = step.all.checked(step.extents(0));
  Value filling{{}, DType::f32, Numbers{0}};
  if (const auto given = step.node.attributes.find("value"); given != step.node.attributes.end()) {
    require(given->second.tensor.has_value(), "its value is not a tensor");
    filling = value_of(*given->second.tensor);
  }
  if (step.all.model.is_weight[step.node.outputs[0]] && is_floating(filling.type))
    return step.set({.shape = shape, .is_weight = true});
  if (is_small(shape) && filling.numbers && !filling.numbers->empty()) {
    return step.set(
        tabulated(shape, filling.type, [&](const Integers&) { return filling.numbers->front(); }));
  }
  step.set(value_of(step.net.emit(Op::fill, {}, {step.declare(shape, filling.type)})));
}

void set_drawn(const Step& step, const Shape& shape, DType type) {
  const Tensor y = step.declare(shape, type);
  step.set(value_of(step.net.emit(Op::upload, {}, {y}, {.scalar = 1, .extent = 1})));
}

void range(const Step& step) {
  const auto scalar = [&](std::size_t input) {
    const Numbers given = step.numbers(input);
    require(given.size() == 1, "its start, limit and step must be scalars");
    return given[0];
  };
  const Number start = scalar(0);
  const Number stride = scalar(2);
  const Number steps = ((scalar(1) - start) / stride).settled(step.sizes);
  const Shape shape = step.all.checked({max(steps.ceiling(), 0)});
  if (!is_small(shape)) return set_drawn(step, shape, step.in(0).type);
  step.set(tabulated(shape, step.in(0).type,
                     [&](const Integers& at) { return start + stride * Number::of(at[0]); }));
}

void random_like(const Step& step) { set_drawn(step, step.in(0).shape, DType::f32); }

void random_of_shape(const Step& step) {
  const Integers extents = step.integers("shape");
  set_drawn(step, {extents.begin(), extents.end()}, DType::f32);
}

}  // namespace

Translators source_operators() {
  return {{"Shape", shape_of},
          {"Size", size_of},
          {"ConstantOfShape", constant_of_shape},
          {"Range", range},
          {"Bernoulli", random_like},
          {"RandomUniformLike", random_like},
          {"RandomNormalLike", random_like},
          {"RandomUniform", random_of_shape},
          {"RandomNormal", random_of_shape}};
}

}  // namespace oombench::onnx
