#pragma once

#include "harness/gpu/kernels/element.hpp"
#include "harness/gpu/kernels/position.hpp"
#include "workloads/core/inputs/random.hpp"

// Functors that make or map elements one by one. An output may be one of the inputs. Those
// with a `formula` can also be Vectorized.

namespace oombench::gpu {

struct Fill {
  TensorRef y;
  float value = 0;
  std::int64_t whole_value = 0;  ///< For integer types.

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    if (is_floating(y.type)) {
      store(y, index, value);
    } else {
      store_integer(y, index, whole_value);
    }
  }
  Operands operands() const { return {y}; }

  static constexpr int kInputs = 0;
  static constexpr int kOutputs = 1;
  OOMBENCH_PORTABLE Scalars<1> formula(Scalars<0> /*in*/) const { return {value}; }
};

/// Pseudo-random values below a bound. The index is row-major, so the layout does not change them.
struct Upload {
  TensorRef y;
  std::uint64_t key = 0;
  float bound = 1;
  std::uint64_t whole_bound = 1;  ///< For integer types; at least 1.

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    const std::uint64_t random = mix(key, index);
    const std::int64_t offset = offset_of_nth(y, index);
    if (is_floating(y.type)) {
      store(y, offset, fraction(random) * bound);
    } else {
      store_integer(y, offset, static_cast<std::int64_t>(random % whole_bound));
    }
  }
  Operands operands() const { return {y}; }

 private:
  /// Has no more bits than the type keeps, so that rounding cannot reach the bound.
  OOMBENCH_PORTABLE float fraction(std::uint64_t random) const {
    if (y.type == DType::bf16) return static_cast<float>(random >> 56U) * 0x1p-8F;
    if (y.type == DType::f16) return static_cast<float>(random >> 53U) * 0x1p-11F;
    return static_cast<float>(random >> 40U) * 0x1p-24F;
  }
};

OOMBENCH_PORTABLE inline float sigmoid(float x) { return 1 / (1 + expf(-x)); }

/// The chance that a standard normal variable is below x.
OOMBENCH_PORTABLE inline float normal_below(float x) { return erfcf(-x * 0.70710678F) / 2; }
OOMBENCH_PORTABLE inline float normal_density(float x) { return expf(-x * x / 2) * 0.39894228F; }

struct ApplyUnary {
  TensorRef x;
  TensorRef y;
  Unary function = Unary::relu;
  float scalar = 0;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    store(y, index, of(load(x, index)));
  }
  Operands operands() const { return {x, y}; }

  static constexpr int kInputs = 1;
  static constexpr int kOutputs = 1;
  OOMBENCH_PORTABLE Scalars<1> formula(Scalars<1> in) const { return {of(in[0])}; }

 private:
  OOMBENCH_PORTABLE float of(float value) const {
    switch (function) {
      case Unary::relu: return value < 0 ? 0 : value;
      case Unary::leaky_relu: return value < 0 ? value * scalar : value;
      case Unary::sigmoid: return sigmoid(value);
      case Unary::exp: return expf(value);
      case Unary::log: return logf(value);
      case Unary::sqrt: return sqrtf(value);
      case Unary::rsqrt: return 1 / sqrtf(value);
      case Unary::square: return value * value;
      case Unary::scale: return value * scalar;
      case Unary::shift: return value + scalar;
      case Unary::silu: return value * sigmoid(value);
      case Unary::gelu: return value * normal_below(value);
      case Unary::clamp_min: break;
    }
    return value < scalar ? scalar : value;
  }
};

/// The unary functions that take integers to integers, exactly.
struct ApplyIntegerUnary {
  TensorRef x;
  TensorRef y;
  Unary function = Unary::relu;
  std::int64_t scalar = 0;

  static constexpr bool covers(Unary candidate) {
    return candidate == Unary::relu || candidate == Unary::square || candidate == Unary::scale ||
           candidate == Unary::shift || candidate == Unary::clamp_min;
  }

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    store_integer(y, index, of(load_integer(x, index)));
  }
  Operands operands() const { return {x, y}; }

 private:
  OOMBENCH_PORTABLE std::int64_t of(std::int64_t value) const {
    switch (function) {
      case Unary::square: return wrapping_product(value, value);
      case Unary::scale: return wrapping_product(value, scalar);
      case Unary::shift: return wrapping_sum(value, scalar);
      case Unary::clamp_min: return value < scalar ? scalar : value;
      default: return value < 0 ? 0 : value;
    }
  }
};

struct UnaryGradient {
  TensorRef g;
  TensorRef saved;  ///< The input or the output, as `saved_by` says.
  TensorRef dx;
  Unary function = Unary::relu;
  float scalar = 0;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    store(dx, index, of(load(g, index), load(saved, index)));
  }
  Operands operands() const { return {g, saved, dx}; }

  static constexpr int kInputs = 2;
  static constexpr int kOutputs = 1;
  OOMBENCH_PORTABLE Scalars<1> formula(Scalars<2> in) const { return {of(in[0], in[1])}; }

 private:
  OOMBENCH_PORTABLE float of(float incoming, float value) const {
    switch (function) {
      case Unary::relu: return value > 0 ? incoming : 0;
      case Unary::leaky_relu: return value > 0 ? incoming : incoming * scalar;
      case Unary::sigmoid: return incoming * value * (1 - value);
      case Unary::exp: return incoming * value;
      case Unary::log: return incoming / value;
      case Unary::sqrt: return incoming / (2 * value);
      case Unary::rsqrt: return incoming * -0.5F * value * value * value;
      case Unary::square: return incoming * 2 * value;
      case Unary::scale: return incoming * scalar;
      case Unary::shift: return incoming;
      case Unary::silu: return incoming * sigmoid(value) * (1 + value * sigmoid(-value));
      case Unary::gelu: return incoming * (normal_below(value) + value * normal_density(value));
      case Unary::clamp_min: break;
    }
    return value >= scalar ? incoming : 0;
  }
};

/// `a` and `b` are `broadcast_to` the rank of `y`.
struct ApplyBinary {
  TensorRef a;
  TensorRef b;
  TensorRef y;
  Binary function = Binary::add;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    const Position position = position_of(y, index);
    const std::int64_t in_a = offset_of(a, position);
    const std::int64_t in_b = offset_of(b, position);
    if (is_floating(a.type) || is_floating(b.type) || is_floating(y.type)) {
      store(y, index, of(load(a, in_a), load(b, in_b)));
    } else {
      store_integer(y, index, of(load_integer(a, in_a), load_integer(b, in_b)));
    }
  }
  Operands operands() const { return {a, b, y}; }

  static constexpr int kInputs = 2;
  static constexpr int kOutputs = 1;
  OOMBENCH_PORTABLE Scalars<1> formula(Scalars<2> in) const { return {of(in[0], in[1])}; }

 private:
  OOMBENCH_PORTABLE float of(float left, float right) const {
    switch (function) {
      case Binary::add: return left + right;
      case Binary::subtract: return left - right;
      case Binary::multiply: return left * right;
      case Binary::divide: return left / right;
      case Binary::minimum: return left < right || std::isnan(left) ? left : right;
      case Binary::maximum: return left > right || std::isnan(left) ? left : right;
      case Binary::greater: break;
    }
    return left > right ? 1 : 0;
  }

  /// Dividing by zero gives zero.
  OOMBENCH_PORTABLE std::int64_t of(std::int64_t left, std::int64_t right) const {
    switch (function) {
      case Binary::add: return wrapping_sum(left, right);
      case Binary::subtract: return wrapping_sum(left, wrapping_product(right, -1));
      case Binary::multiply: return wrapping_product(left, right);
      case Binary::divide:
        return right == 0 || right == -1 ? wrapping_product(left, right) : left / right;
      case Binary::minimum: return std::min(left, right);
      case Binary::maximum: return std::max(left, right);
      case Binary::greater: break;
    }
    return left > right ? 1 : 0;
  }
};

}  // namespace oombench::gpu
