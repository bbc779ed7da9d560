#pragma once

#include "harness/gpu/kernels/element.hpp"
#include "harness/gpu/kernels/position.hpp"

// Attention that never stores its scores. Operands are (heads, tokens, features), and row-major.

namespace oombench::gpu {

/// A thread sums this many features of one token, in registers.
inline constexpr int kFeaturesPerThread = 32;

/// The part of a result that a thread writes.
struct FeatureRange {
  std::int64_t row;  ///< Counts the tokens of all heads.
  std::int64_t first;
  std::array<float, kFeaturesPerThread> sums{};

  static constexpr std::int64_t count_in(const TensorRef& result) {
    return result.shape[0] * result.shape[1] * divide_up(result.shape[2], kFeaturesPerThread);
  }

  OOMBENCH_PORTABLE FeatureRange(const TensorRef& result, std::int64_t index)
      : row(index / divide_up(result.shape[2], kFeaturesPerThread)),
        first(index % divide_up(result.shape[2], kFeaturesPerThread) * kFeaturesPerThread) {}

  /// sums = `kept` sums + `factor` times that row of `source`.
  OOMBENCH_PORTABLE void add(float factor, const TensorRef& source, std::int64_t source_row,
                             float kept = 1) {
    OOMBENCH_UNROLL
    for (int i = 0; i < kFeaturesPerThread; ++i) {
      if (first + i < source.shape[2])
        sums[i] = kept * sums[i] + factor * load(source, source_row * source.shape[2] + first + i);
    }
  }

  OOMBENCH_PORTABLE void write(const TensorRef& result, float factor) const {
    OOMBENCH_UNROLL
    for (int i = 0; i < kFeaturesPerThread; ++i) {
      if (first + i < result.shape[2])
        store(result, row * result.shape[2] + first + i, sums[i] * factor);
    }
  }
};

OOMBENCH_PORTABLE inline float product_of_rows(const TensorRef& a, std::int64_t a_row,
                                               const TensorRef& b, std::int64_t b_row) {
  float sum = 0;
  for (std::int64_t i = 0; i < a.shape[2]; ++i)
    sum += load(a, a_row * a.shape[2] + i) * load(b, b_row * a.shape[2] + i);
  return sum;
}

/// What both directions read.
struct Attention {
  TensorRef q;
  TensorRef k;
  TensorRef v;
  TensorRef log_sums;  ///< Its rows may be longer than there are queries.

  OOMBENCH_PORTABLE float scale() const { return 1 / sqrtf(static_cast<float>(q.shape[2])); }
  OOMBENCH_PORTABLE float score(std::int64_t query, std::int64_t key) const {
    return product_of_rows(q, query, k, key) * scale();
  }
  OOMBENCH_PORTABLE std::int64_t place_of_log_sum(std::int64_t query) const {
    return query / q.shape[1] * log_sums.shape[1] + query % q.shape[1];
  }
};

/// The index is a FeatureRange of y.
struct Attend {
  Attention of;
  TensorRef y;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    FeatureRange range(y, index);
    const std::int64_t first_key = range.row / y.shape[1] * of.k.shape[1];
    float largest = -INFINITY;
    float total = 0;
    for (std::int64_t key = first_key; key < first_key + of.k.shape[1]; ++key) {
      const float score = of.score(range.row, key);
      const float kept = expf(fminf(largest - score, 0));
      largest = fmaxf(largest, score);
      const float weight = expf(score - largest);
      total = total * kept + weight;
      range.add(weight, of.v, key, kept);
    }
    range.write(y, 1 / total);
    if (range.first == 0) store(of.log_sums, of.place_of_log_sum(range.row), largest + logf(total));
  }
  Operands operands() const { return {of.q, of.k, of.v, of.log_sums, y}; }
};

/// The index is a row of both.
struct MultiplyRows {
  TensorRef a;
  TensorRef b;
  TensorRef products;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    store(products, index, product_of_rows(a, index, b, index));
  }
  Operands operands() const { return {a, b, products}; }
};

/// The index is a FeatureRange of the result.
struct AttentionGradient {
  enum class To : std::uint8_t { queries, keys, values };

  Attention of;
  TensorRef g;
  TensorRef products;  ///< Of g and y, for each query.
  TensorRef result;
  To to = To::queries;

  OOMBENCH_PORTABLE void operator()(std::int64_t index) const {
    FeatureRange range(result, index);
    const TensorRef& others = to == To::queries ? of.k : to == To::keys ? of.q : g;
    const std::int64_t first = range.row / result.shape[1] * others.shape[1];
    for (std::int64_t other = first; other < first + others.shape[1]; ++other) {
      const std::int64_t query = to == To::queries ? range.row : other;
      const std::int64_t key = to == To::queries ? other : range.row;
      float factor = expf(of.score(query, key) - load(of.log_sums, of.place_of_log_sum(query)));
      if (to != To::values) factor *= product_of_rows(g, query, of.v, key) - load(products, query);
      range.add(factor, others, other);
    }
    range.write(result, to == To::values ? 1 : of.scale());
  }
  Operands operands() const { return {of.q, of.k, of.v, of.log_sums, g, products, result}; }
};

}  // namespace oombench::gpu
