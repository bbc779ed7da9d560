#include "workloads/import/onnx/elements.hpp"

namespace oombench::onnx {

bool is_small(const Shape& shape) {
  const auto count = element_count(shape).constant();
  return count && *count >= 0 && *count <= kMostKnownElements;
}

Value tabulated(const Shape& shape, DType type, const std::function<Number(Integers)>& element_at) {
  const Integers extents = fixed_extents(shape);
  const std::int64_t count = element_count(shape).constant().value();
  Numbers numbers;
  Integers position(extents.size());
  while (std::ssize(numbers) < count) {
    numbers.push_back(element_at(position));
    for (std::size_t axis = extents.size(); axis-- > 0;) {
      if (++position[axis] < extents[axis]) break;
      position[axis] = 0;
    }
  }
  return {shape, type, std::move(numbers)};
}

Number element_of(const Value& value, const Integers& position) {
  std::int64_t offset = 0;
  for (int axis = -value.rank(); axis < 0; ++axis) {
    const std::int64_t extent = value.shape.end()[axis].constant().value();
    const std::int64_t index = extent == 1 ? 0 : position.end()[axis];
    require(index >= 0 && index < extent, "an index is out of range");
    offset = offset * extent + index;
  }
  return value.numbers->at(offset);
}

}  // namespace oombench::onnx
