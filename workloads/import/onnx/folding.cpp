#include "workloads/import/onnx/folding.hpp"

#include <cmath>

#include "workloads/import/onnx/elements.hpp"

namespace oombench::onnx {
namespace {

// Truth is 0 or 1, so a choice is arithmetic too, and works on sizes that vary.
Number is_above(const Number& a, const Number& b) { return Number::of((a - b).is_positive()); }
Number differs(const Number& a, const Number& b) { return is_above(a, b) + is_above(b, a); }
Number chosen(const Number& truth, const Number& a, const Number& b) {
  if (const auto known = truth.fixed()) return *known != 0 ? a : b;
  return b + truth * (a - b);
}
Number larger(const Number& a, const Number& b) { return chosen(is_above(a, b), a, b); }
Number smaller(const Number& a, const Number& b) { return chosen(is_above(a, b), b, a); }

Number power(const Number& base, const Number& exponent) {
  if (exponent.fixed() == 2.0) return base * base;
  require(base.fixed() && exponent.fixed(), "it takes a power or a root of a size that varies");
  return std::pow(*base.fixed(), *exponent.fixed());
}

using OfOne = Number (*)(const Number&);
using OfTwo = Number (*)(const Number&, const Number&);

const std::map<std::string_view, OfOne>& functions_of_one() {
  using N = const Number&;
  static const std::map<std::string_view, OfOne> functions = {
      {"Neg", [](N x) { return x * -1.0; }},
      {"Abs", [](N x) { return larger(x, x * -1.0); }},
      {"Relu", [](N x) { return larger(x, 0); }},
      {"Floor", [](N x) { return Number::of(x.floor()); }},
      {"Ceil", [](N x) { return Number::of(x.ceiling()); }},
      {"Round", [](N x) { return Number::of((x + 0.5).floor()); }},
      {"Sqrt", [](N x) { return power(x, 0.5); }},
      {"Reciprocal", [](N x) { return 1 / x; }},
      {"Not", [](N x) { return 1 - differs(x, 0); }}};
  return functions;
}

const std::map<std::string_view, OfTwo>& functions_of_two() {
  using N = const Number&;
  static const std::map<std::string_view, OfTwo> functions = {
      {"Add", [](N a, N b) { return a + b; }},
      {"Sum", [](N a, N b) { return a + b; }},
      {"Sub", [](N a, N b) { return a - b; }},
      {"Mul", [](N a, N b) { return a * b; }},
      {"Div", [](N a, N b) { return a / b; }},
      {"Mod", [](N a, N b) { return a - b * Number::of((a / b).floor()); }},
      {"Pow", power},
      {"Max", larger},
      {"Min", smaller},
      {"Or", larger},
      {"And", smaller},
      {"Xor", differs},
      {"Greater", is_above},
      {"Less", [](N a, N b) { return is_above(b, a); }},
      {"GreaterOrEqual", [](N a, N b) { return 1 - is_above(b, a); }},
      {"LessOrEqual", [](N a, N b) { return 1 - is_above(a, b); }},
      {"Equal", [](N a, N b) { return 1 - differs(a, b); }}};
  return functions;
}

Number folded_element(const Step& step, const Integers& position) {
  const std::string& type = step.node.type;
  const auto operand = [&](std::size_t i) { return element_of(step.in(i), position); };
  Number x = operand(0);
  if (type == "Where") return chosen(x, operand(1), operand(2));
  if (type == "Clip") {
    for (const Number& low : step.numbers(1, "min")) x = larger(x, low).settled(step.sizes);
    for (const Number& high : step.numbers(2, "max")) x = smaller(x, high).settled(step.sizes);
    return x;
  }
  if (functions_of_one().contains(type)) return functions_of_one().at(type)(x);
  for (std::size_t i = 1; i < step.node.inputs.size(); ++i)
    x = functions_of_two().at(type)(x, operand(i)).settled(step.sizes);
  return x;
}

}  // namespace

std::optional<Value> folded(const Step& step, DType result_type) {
  const std::string& type = step.node.type;
  const bool is_known = type == "Where" || type == "Clip" || functions_of_one().contains(type) ||
                        functions_of_two().contains(type);
  if (!is_known || !step.is_foldable()) return std::nullopt;
  Shape shape;
  for (std::size_t i = 0; i < step.node.inputs.size(); ++i) {
    if (step.has(i)) shape = step.broadcast(shape, step.in(i).shape);
  }
  if (!is_small(shape)) return std::nullopt;
  return tabulated(shape, result_type, [&](const Integers& position) {
    const Number result = folded_element(step, position).settled(step.sizes);
    return is_floating(result_type) ? result : Number::of(result.truncated());
  });
}

}  // namespace oombench::onnx
