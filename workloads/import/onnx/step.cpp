#include "workloads/import/onnx/step.hpp"

#include <algorithm>
#include <numeric>

namespace oombench::onnx {
namespace {

constexpr std::int64_t kMostElementsAtBatchOne = std::int64_t{1} << 36;
constexpr std::size_t kNoInput = SIZE_MAX;

}  // namespace

bool Value::is_piece() const {
  return !order.empty() && std::is_sorted(order.begin(), order.end());
}

std::vector<int> Value::order_of_result() const { return is_piece() ? std::vector<int>{} : order; }

std::vector<int> scattered_order(int rank) {
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

Value value_of(const Literal& literal) {
  Value value{{literal.extents.begin(), literal.extents.end()}, literal.type};
  if (literal.elements) value.numbers.emplace(literal.elements->begin(), literal.elements->end());
  return value;
}

Value value_of(Tensor tensor) {
  return {.shape = tensor.shape(), .type = tensor.type(), .tensor = tensor};
}

Value fresh(Tensor tensor) {
  Value value = value_of(tensor);
  value.is_overwritable = true;
  return value;
}

int axis_within(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    refuse("a tensor of " + std::to_string(rank) + " axes has no axis " + std::to_string(axis));
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Integers fixed_extents(const Shape& shape) {
  Integers extents;
  for (const Dim& extent : shape) {
    require(extent.constant().has_value(),
            "a size that must be fixed varies with the batch or with a range");
    extents.push_back(*extent.constant());
  }
  return extents;
}

Tensor Translation::memory_of(ValueId id) {
  Value& value = *values[id];
  if (value.tensor) return *value.tensor;
  require(value.items.empty(), "'" + model.value_names[id] + "' is a sequence, and not a tensor");
  const Shape shape = merged(checked(value.shape));
  require(sizes.lowest(sizes.count(shape)) > 0, "'" + model.value_names[id] + "' is empty");
  const std::string name = model.value_names[id] + "#" + std::to_string(id);
  value.tensor = value.is_weight ? net.weight(name, shape) : net.constant(name, shape, value.type);
  return *value.tensor;
}

Shape Translation::checked(const Shape& shape) {
  require(shape.size() <= kMostAxes, "a tensor has more than 8 axes");
  Shape result = sizes.settled(shape);
  Dim count = 1;
  for (const Dim& extent : result) {
    if (sizes.lowest(extent) < 0) refuse("its input is too small, and gives " + sizes.text(result));
    count = sizes.settled(count * sizes.settled(max(extent, 1)));
  }
  if (sizes.lowest(count) > kMostElementsAtBatchOne || sizes.highest(count) >= kLargestExtent)
    refuse("a tensor of shape " + sizes.text(result) + " is beyond any card");
  return result;
}

Shape Translation::merged(const Shape& shape) {
  if (shape.size() <= kMaxRank) return shape;
  Shape result(shape.begin(), shape.begin() + kMaxRank - 1);
  result.push_back(sizes.count({shape.begin() + kMaxRank - 1, shape.end()}));
  return result;
}

const Value& Step::in(std::size_t input) const {
  if (!has(input)) refuse("its input " + std::to_string(input) + " is missing");
  const std::optional<Value>& value = all.values[node.input(input)];
  if (!value) {
    refuse("it reads '" + all.model.value_names[node.input(input)] +
           "', a secondary output that is not supported");
  }
  return *value;
}

Tensor Step::memory(std::size_t input) const {
  return in(input).tensor ? *in(input).tensor : all.memory_of(node.input(input));
}

Tensor Step::tensor(std::size_t input) const {
  require(in(input).rank() <= kMaxRank, "its input has more than five axes");
  return memory(input);
}

bool Step::may_overwrite(std::size_t input) const {
  return in(input).is_overwritable && all.lifetimes.only_reader(node.input(input)) == &node;
}

bool Step::feeds_only(std::string_view type) const {
  const Operation* reader = all.lifetimes.only_reader(node.outputs[0]);
  return reader != nullptr && reader->type == type;
}

bool Step::is_foldable() const {
  for (std::size_t i = 1; i < node.inputs.size(); ++i) {
    if (has(i) && !in(i).numbers) return false;
  }
  return in(0).numbers.has_value();
}

Numbers Step::numbers(std::size_t input, std::string_view attribute) const {
  if (!has(input)) {
    const auto found = node.attributes.find(attribute);
    if (found == node.attributes.end()) return {};
    return {found->second.numbers.begin(), found->second.numbers.end()};
  }
  if (in(input).numbers) return *in(input).numbers;
  if (element_count(in(input).shape) == 0) return {};
  refuse("a shape depends on '" + all.model.value_names[node.input(input)] +
         "', whose values are computed from data or are not in the file");
}

Shape Step::extents(std::size_t input, std::string_view attribute) const {
  Shape shape;
  for (const Number& number : numbers(input, attribute)) shape.push_back(number.floor());
  return sizes.settled(shape);
}

Integers Step::integers(std::size_t input, std::string_view attribute) const {
  return fixed_extents(extents(input, attribute));
}

Integers Step::integers(std::string_view attribute) const { return integers(kNoInput, attribute); }

std::int64_t Step::integer(std::string_view attribute, std::int64_t otherwise) const {
  const Integers given = integers(attribute);
  return given.empty() ? otherwise : given[0];
}

std::string Step::text(std::string_view attribute) const {
  const auto found = node.attributes.find(attribute);
  return found == node.attributes.end() ? "" : found->second.text;
}

Dim Step::as_exported(const Dim& extent) const {
  if (all.exported_batch == 0 || !sizes.depends_on_batch(extent)) return extent;
  return sizes.settled(sizes.settled(extent / Dim::batch()) * all.exported_batch);
}

void Step::refuse_shapes(const Shape& a, const Shape& b) const {
  const auto has_open_size = [](const GraphInput& input) {
    return input.axes.size() > 1 && std::any_of(input.axes.begin() + 1, input.axes.end(),
                                                [](const Axis& axis) { return axis.extent == 0; });
  };
  refuse("the shapes " + sizes.text(a) + " and " + sizes.text(b) + " do not agree" +
         (sizes.has_ranges() ? " at every input size; if it needs multiples of 32, give a range "
                               "as LOW..HIGH:32, or -p pad_to=32"
                             : "") +
         (std::any_of(all.model.inputs.begin(), all.model.inputs.end(), has_open_size)
              ? ". The size that it was exported at may be baked in, as the old exporter bakes in "
                "what Python computed: give that size, or export it again at this one"
              : ""));
}

Shape Step::broadcast(const Shape& a, const Shape& b) const {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape shape = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    Dim& extent = shape[a.size() - b.size() + i];
    if (b[i] == 1 || b[i] == extent || b[i] == as_exported(extent)) continue;
    if (extent != 1 && extent != as_exported(b[i])) refuse_shapes(a, b);
    extent = b[i];
  }
  return shape;
}

Tensor Step::rebatched(Tensor x, const Shape& shape) const {
  Shape wanted = x.shape();
  for (int axis = -x.rank(); axis < 0; ++axis) {
    if (x.size(axis) != 1) wanted.end()[axis] = shape.end()[axis];
  }
  return wanted == x.shape() ? x : windowed(x, wanted);
}

Tensor Step::declare(const Shape& shape, DType type) const {
  const Shape result = all.checked(shape);
  if (sizes.lowest(sizes.count(result)) == 0)
    refuse("its input is too small, and gives " + sizes.text(result));
  return net.declare(result, type);
}

Tensor Step::viewed(Tensor x, const Shape& shape) const {
  const Shape result = all.merged(all.checked(shape));
  if (sizes.count(result) != sizes.count(x.shape())) refuse_shapes(x.shape(), result);
  return result == x.shape() ? x : view(x, result);
}

Tensor Step::windowed(Tensor x, const Shape& shape, const Shape& starts) const {
  const Shape wanted = all.checked(shape);
  if (wanted == x.shape()) return convert(x, x.type());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (wanted[axis] == x.size(axis)) continue;
    Shape next = x.shape();
    next[axis] = wanted[axis];
    x = net.emit(Op::window, {x}, {declare(next, x.type())},
                 {.axis = axis, .extent = starts.empty() ? 0 : sizes.settled(starts[axis])});
  }
  return x;
}

void Step::set(Value value, std::size_t output) const {
  value.shape = all.checked(value.shape);
  if (value.numbers) {
    for (Number& number : *value.numbers) number = number.settled(sizes);
  }
  if (output < node.outputs.size() && node.outputs[output] != kAbsent)
    all.values[node.outputs[output]] = std::move(value);
}

void Step::set_alike(Tensor y, bool is_overwritable) const {
  set({.shape = in(0).shape,
       .type = y.type(),
       .tensor = y,
       .is_overwritable = is_overwritable,
       .order = in(0).order_of_result()});
}

}  // namespace oombench::onnx
