// Activations and arithmetic. All that tells them apart in memory is what they keep for backward.

#include "workloads/import/onnx/folding.hpp"
#include "workloads/import/onnx/operators.hpp"

namespace oombench::onnx {
namespace {

/// A function that uses memory as `kStandIn` does: what it saves, and its type under autocast.
template <Unary kStandIn>
void function_like(const Step& step) {
  if (auto known = folded(step, step.in(0).type)) return step.set(std::move(*known));
  const Tensor y = unary(kStandIn, step.memory(0), kStandIn == Unary::scale ? 1 : 0);
  step.set_alike(y, saved_by(kStandIn) != Saved::output);
}

constexpr Translator kSavesNothing = function_like<Unary::scale>;
constexpr Translator kSavesInput = function_like<Unary::clamp_min>;
constexpr Translator kSavesOutput = function_like<Unary::sigmoid>;
constexpr Translator kSavesInputInFp32 = function_like<Unary::square>;
constexpr Translator kSavesOutputInFp32 = function_like<Unary::exp>;

// In place wherever it can be, as nearly every network has it.
void rectify(const Step& step) {
  if (!step.may_overwrite(0)) return function_like<Unary::relu>(step);
  step.set_alike(relu(step.memory(0)), false);
}

Tensor combined(const Step& step, Binary function, Tensor a, Tensor b) {
  const Shape shape = step.all.checked(step.broadcast(a.shape(), b.shape()));
  a = step.rebatched(a, shape);
  return binary(function, a, step.rebatched(b, shape));
}

void rectify_with_slopes(const Step& step) {
  const Tensor x = step.tensor(0);
  Tensor slopes = step.tensor(1);
  if (slopes.rank() == 1 && x.rank() > 2 && slopes.size(0) == x.size(1)) {
    Shape along_channels(x.rank() - 1, 1);
    along_channels[0] = x.size(1);
    slopes = view(slopes, along_channels);
  }
  // Autocast lowers the slopes to the input's type, and does not raise the input to theirs.
  const Tensor lowered = add_in_place(zeros_like(x, slopes.shape()), slopes);
  step.set(fresh(combined(step, Binary::multiply, x, lowered)));
}

void softmax(const Step& step) { step.set_alike(log_softmax(step.memory(0)), false); }

void test_elements(const Step& step) { step.set_alike(convert(step.memory(0), DType::u8), true); }

void drop_out(const Step& step) {
  const bool is_known = !step.has(1) || step.in(1).numbers;
  const Numbers ratio = is_known ? step.numbers(1, "ratio") : Numbers{};
  const bool drops = step.net.training() && (ratio.empty() || ratio[0].fixed() != 0.0);
  const Tensor x = step.memory(0);
  step.set_alike(drops ? dropout(x) : x, drops || step.may_overwrite(0));
}

void cast(const Step& step) {
  const Value& x = step.in(0);
  const DType type =
      step.node.type == "Cast" ? type_from_code(step.integer("to", 0)) : step.in(1).type;
  if (x.numbers) {
    std::vector<Number> numbers = *x.numbers;
    for (Number& number : numbers) {
      if (!is_floating(type)) number = Number::of(number.truncated());
    }
    return step.set(Value{x.shape, type, std::move(numbers)});
  }
  const Tensor source = step.memory(0);
  step.set_alike(type == x.type ? source : convert(source, type),
                 type != x.type || step.may_overwrite(0));
}

/// A Python number, which takes no memory and does not widen a half tensor.
bool is_plain_number(const Value& value) {
  return !value.tensor && !value.is_weight && value.rank() == 0;
}

/// Before opset 7, an attribute said where the second operand's axes lie among the first's.
Tensor aligned_operand(const Step& step, std::size_t input) {
  const Tensor b = step.tensor(input);
  if (!step.node.attributes.contains("axis")) return b;
  const int rank = step.in(0).rank();
  Shape shape = b.shape();
  shape.resize(std::max(b.rank(), rank - axis_within(step.integer("axis", 0), rank)), 1);
  return step.viewed(b, shape);
}

/// Handles `x + 1` and its like, and says whether it was that.
bool set_with_plain_number(const Step& step, Binary function) {
  if (step.node.inputs.size() != 2 || function > Binary::maximum) return false;
  const std::size_t own = is_plain_number(step.in(0)) ? 1 : 0;
  const Value& x = step.in(own);
  if (!is_plain_number(step.in(1 - own)) || (function == Binary::divide && own == 1)) return false;
  const Tensor source = step.memory(own);
  const Tensor y = function >= Binary::minimum    ? relu6(source)
                   : function >= Binary::multiply ? source * 1.0
                                                  : source + 0.0;
  step.set({.shape = x.shape, .type = x.type, .tensor = y, .is_overwritable = true});
  return true;
}

// `out += identity`, then a ReLU, is how residual blocks are written.
bool is_residual_sum(const Step& step) {
  return step.node.inputs.size() == 2 && step.may_overwrite(0) && step.feeds_only("Relu") &&
         step.in(0).shape == step.in(1).shape && step.in(0).type == step.in(1).type;
}

template <Binary kFunction>
void arithmetic(const Step& step) {
  const DType type = kFunction == Binary::greater ? DType::u8 : step.in(0).type;
  if (auto known = folded(step, type)) return step.set(std::move(*known));
  if (set_with_plain_number(step, kFunction)) return;
  if (kFunction == Binary::add && is_residual_sum(step))
    return step.set_alike(add_in_place(step.memory(0), step.memory(1)), true);
  require(step.node.inputs.size() > 1 || kFunction != Binary::greater, "it needs two inputs");
  Value y = value_of(step.tensor(0));
  for (std::size_t i = 1; i < step.node.inputs.size(); ++i)
    y = fresh(combined(step, kFunction, *y.tensor, aligned_operand(step, i)));
  if (y.shape == step.in(0).shape) y.order = step.in(0).order_of_result();
  step.set(std::move(y));
}

void raise_to_power(const Step& step) {
  if (element_count(step.in(1).shape) == 1 && step.in(1).rank() <= step.in(0).rank() &&
      !step.in(1).is_weight && !step.in(1).tensor) {
    return kSavesInputInFp32(step);
  }
  if (auto known = folded(step, step.in(0).type)) return step.set(std::move(*known));
  // Base, exponent and result are all kept.
  const Tensor base = step.tensor(0);
  step.set(value_of(unary(Unary::exp, combined(step, Binary::multiply, base, step.tensor(1)))));
}

void choose(const Step& step) {
  if (auto known = folded(step, step.in(1).type)) return step.set(std::move(*known));
  const Tensor mask = step.tensor(0);
  const Tensor kept = combined(step, Binary::multiply, step.tensor(1), mask);
  step.set(fresh(combined(step, Binary::add, kept, step.tensor(2))));
}

}  // namespace

Translators pointwise_operators() {
  Translators all = {{"PRelu", rectify_with_slopes},
                     {"Dropout", drop_out},
                     {"Sub", arithmetic<Binary::subtract>},
                     {"Mul", arithmetic<Binary::multiply>},
                     {"Pow", raise_to_power},
                     {"Where", choose},
                     {"Softplus", kSavesInputInFp32},
                     {"Log", kSavesInputInFp32}};
  const auto add = [&](Translator translator, std::initializer_list<std::string_view> types) {
    for (const std::string_view type : types) all.emplace_back(type, translator);
  };
  add(rectify, {"Relu", "LeakyRelu"});
  add(softmax, {"Softmax", "LogSoftmax"});
  add(test_elements, {"IsNaN", "IsInf"});
  add(cast, {"Cast", "CastLike"});
  add(kSavesNothing, {"Neg", "Floor", "Ceil", "Round", "Sign", "Not"});
  add(kSavesInput, {"Clip", "Swish", "HardSwish", "HardSigmoid", "Gelu", "Mish", "Elu", "Selu",
                    "Celu", "ThresholdedRelu", "Shrink", "Erf", "Abs", "Sin", "Cos", "Atan"});
  add(kSavesOutput, {"Sigmoid", "Tanh", "Sqrt"});
  add(kSavesOutputInFp32, {"Exp", "Reciprocal"});
  add(arithmetic<Binary::add>, {"Add", "Sum", "Mean"});
  add(arithmetic<Binary::divide>, {"Div", "Mod"});
  add(arithmetic<Binary::minimum>, {"Min", "And"});
  add(arithmetic<Binary::maximum>, {"Max", "Or"});
  add(arithmetic<Binary::greater>,
      {"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal", "Xor"});
  return all;
}

}  // namespace oombench::onnx
