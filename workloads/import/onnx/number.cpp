#include "workloads/import/onnx/number.hpp"

#include <cmath>
#include <numeric>

#include "workloads/import/onnx/model.hpp"

namespace oombench::onnx {

Number::Number(double value) : value_(std::isnan(value) ? 0 : std::clamp(value, -0x1p52, 0x1p52)) {}

Number Number::fraction(const Dim& top, const Dim& bottom) {
  if (top.constant() && bottom.constant())
    return static_cast<double>(*top.constant()) / static_cast<double>(*bottom.constant());
  Number number;
  number.varying_ = {top, bottom};
  return number;
}

// Rounded up, so that a size scaled by a third is never one short.
Number::Fraction Number::as_fraction() const {
  if (varying_) return *varying_;
  constexpr std::int64_t kParts = 1 << 24;
  if (std::abs(value_) > kParts) return {static_cast<std::int64_t>(value_), 1};
  const auto parts = static_cast<std::int64_t>(std::ceil(value_ * kParts));
  const std::int64_t common = std::gcd(parts, kParts);
  return {parts / common, kParts / common};
}

std::optional<double> Number::fixed() const {
  return varying_ ? std::nullopt : std::optional(value_);
}

Dim Number::floor() const {
  return varying_ ? varying_->top / varying_->bottom
                  : static_cast<std::int64_t>(std::floor(value_));
}

Number Number::settled(Sizes& sizes) const {
  if (!varying_) return *this;
  require(sizes.lowest(varying_->bottom) > 0, "it divides by a size that may not be positive");
  return fraction(sizes.settled(varying_->top), sizes.settled(varying_->bottom));
}

Number operator+(const Number& a, const Number& b) {
  if (!a.varying_ && !b.varying_) return a.value_ + b.value_;
  const auto [x, y] = std::pair(a.as_fraction(), b.as_fraction());
  if (x.bottom == y.bottom) return Number::fraction(x.top + y.top, x.bottom);
  return Number::fraction(x.top * y.bottom + y.top * x.bottom, x.bottom * y.bottom);
}

Number operator*(const Number& a, const Number& b) {
  if (!a.varying_ && !b.varying_) return a.value_ * b.value_;
  const auto [x, y] = std::pair(a.as_fraction(), b.as_fraction());
  return Number::fraction(x.top * y.top, x.bottom * y.bottom);
}

Number operator/(const Number& a, const Number& b) {
  require(b.fixed() != 0.0, "it divides by zero");
  if (!a.varying_ && !b.varying_) return a.value_ / b.value_;
  const auto [x, y] = std::pair(a.as_fraction(), b.as_fraction());
  const std::int64_t sign = b.value_ < 0 ? -1 : 1;
  return Number::fraction(x.top * y.bottom * sign, x.bottom * y.top * sign);
}

}  // namespace oombench::onnx
