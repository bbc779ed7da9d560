#pragma once

#include <optional>

#include "workloads/import/onnx/sizes.hpp"

namespace oombench::onnx {

/// An element of a tensor that a graph computes from shapes: a fixed real number, or a fraction of
/// two extents that vary.
class Number {
 public:
  /// NaN counts as 0, and what is beyond any extent is cut back to 2^52.
  Number(double value = 0);  // NOLINT(google-explicit-constructor)
  static Number of(const Dim& whole) { return fraction(whole, 1); }

  [[nodiscard]] std::optional<double> fixed() const;
  [[nodiscard]] Dim floor() const;
  [[nodiscard]] Dim ceiling() const { return 0 - (Number() - *this).floor(); }
  /// Rounded towards zero.
  [[nodiscard]] Dim truncated() const { return max(floor(), 0) + min(ceiling(), 0); }
  /// 1 if it is above zero, and otherwise 0.
  [[nodiscard]] Dim is_positive() const { return min(max(ceiling(), 0), 1); }
  [[nodiscard]] Number settled(Sizes& sizes) const;

  friend Number operator+(const Number& a, const Number& b);
  friend Number operator-(const Number& a, const Number& b) { return a + b * -1.0; }
  friend Number operator*(const Number& a, const Number& b);
  friend Number operator/(const Number& a, const Number& b);

 private:
  struct Fraction {
    Dim top;
    Dim bottom;
  };

  static Number fraction(const Dim& top, const Dim& bottom);
  [[nodiscard]] Fraction as_fraction() const;

  double value_ = 0;
  std::optional<Fraction> varying_;
};

}  // namespace oombench::onnx
