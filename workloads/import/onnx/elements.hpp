#pragma once

#include <functional>

#include "workloads/import/onnx/step.hpp"

// Values whose elements are known, and which therefore take no memory.

namespace oombench::onnx {

/// Whether a tensor of this shape is small enough for its elements to be followed.
bool is_small(const Shape& shape);

/// A value of a small shape, from the element at each position.
Value tabulated(const Shape& shape, DType type, const std::function<Number(Integers)>& element_at);

/// The element of a known value at `position`, to which it is broadcast.
Number element_of(const Value& value, const Integers& position);

}  // namespace oombench::onnx
