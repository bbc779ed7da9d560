#pragma once

#include <array>
#include <cstdint>

// The closed vocabulary of graphs and programs. Device code includes it, so it stays plain. Except
// in Op, a new enumerator goes last, since its position is part of a cell's `definition`.

namespace oombench::inline workloads {

enum class DType : std::uint8_t { f32, f16, bf16, i64, i32, u8 };

constexpr std::int64_t element_bytes(DType type) {
  switch (type) {
    case DType::i64: return 8;
    case DType::f32:
    case DType::i32: return 4;
    case DType::f16:
    case DType::bf16: return 2;
    case DType::u8: break;
  }
  return 1;
}

constexpr bool is_floating(DType type) {
  return type == DType::f32 || type == DType::f16 || type == DType::bf16;
}

inline constexpr int kMaxRank = 5;

/// Operands are listed as `inputs -> outputs`; after "back" come those of the backward direction,
/// where g is the gradient of the first output. An operator with no "back" is differentiated
/// through other operators, or not at all. An operator may be handed operands beyond those listed,
/// which it does not read: they are what the real framework keeps alive for it.
enum class Op : std::uint8_t {
  // Bookkeeping: these shape lifetimes, and never reach a program.
  view,           ///< x -> the same memory under another shape. If `extent` is not 0, only as
                  ///< much of it as that many slices along `axis` take.
  detach,         ///< x -> the same memory, cut off from the gradient.
  hold,           ///< Keeps its inputs alive until here, as a variable in scope does.
  hold_previous,  ///< The same for the previous sample's tensors, as a loop variable does.
  release,        ///< Drops resident tensors.

  upload,  ///< -> values from the host, from 0 up to `scalar` times `extent`.
  fill,    ///< -> `scalar` everywhere.
  copy,    ///< x -> x converted and broadcast, with axes in the order of `permutation` if given.
  window,  ///< x -> x from `extent` onwards along `axis`; zero where that lies outside x.
  concat,  ///< parts... -> joined along `axis`, and broadcast along the others.
  stack,   ///< parts... -> joined along axis 0, and zero-padded along the others.
  resize,  ///< x -> the last two axes rescaled: by nearest neighbour, or `average`. back: g -> dx.

  convolution,  ///< x, w, [bias] -> y. back: g, w -> dx. Weights: g, x -> dw.
  matmul,       ///< a, b, [bias] -> a b, batched over axis 0 at rank 3.
  batch_norm,   ///< x, scale, shift, mean, variance -> y, [batch mean, batch 1/std].
                ///< back: g, x, scale, mean, 1/std or variance -> dx, dscale, dshift.
  layer_norm,   ///< x of two axes, [scale, shift] -> y, each row's mean, its 1/std. back: g, x,
                ///< mean, 1/std, [scale] -> dx, two sums for each row, [dscale, dshift].
  attention,    ///< q, k, v as (heads, tokens, features) -> y, the log of each query's sum.
                ///< back: g, q, k, v, y, those logs -> dq, dk, dv, g y of each query, scratch.
  sparse_convolution,  ///< x (voxels, channels), w (out, taps, in), pairs -> y, scratch. For each
                       ///< tap and row of y, pairs has a row of x, or a number beyond them.
                       ///< back: g, w, pairs -> dx. Weights: g, x, pairs -> dw.
  max_pool,            ///< x -> y, indices. back: g, indices -> dx.
  unary,               ///< x -> y. back: g, x or y as `saved_by` says -> dx.
  binary,              ///< a, b -> y, with broadcasting.
  reduce,    ///< x -> sum, or mean if `average`, over the axes that are 1 in y. back: g -> dx.
  extremum,  ///< x -> `binary` (minimum or maximum) along `axis`, indices. back: g, indices -> dx.

  gather,       ///< x, indices -> slices of x along `axis`; the first `batch_axes` are shared.
  scatter_add,  ///< slices, indices -> their sums; the transpose of gather.
  put,          ///< x, rows, indices -> x with those rows replaced. back: g, indices -> dx.
  select,       ///< mask -> the positions of its non-zero elements, padded or cut to fit.
  top_k,        ///< x -> the largest values along the last axis, indices.

  roi_align,        ///< map, regions (image, x1, y1, x2, y2) -> crops. back: g, regions -> dmap.
  nms,              ///< boxes, best first -> indices kept, padded or cut to fit; overlap bit mask.
  farthest_points,  ///< points -> indices of a spread-out subset, distances to it.
  neighbours,       ///< queries, points -> squared distances to the nearest, indices.

  log_softmax,     ///< x -> y along the last axis. back: g, y -> dx.
  nll_loss,        ///< log-probabilities, labels -> mean loss. back: g, labels -> dx.
  pointwise_loss,  ///< x, target -> `loss` of each element. back: g, x, target -> dx.

  sgd,           ///< gradient -> weight, momentum (both updated).
  adam_moments,  ///< gradient -> first moment, second moment (both updated).
  adam_step,     ///< first moment, root of the second -> weight (updated).
};

/// The type in which torch.autocast gives an operator its inputs.
enum class Cast : std::uint8_t {
  widest,       ///< As they are. The output has the widest type among them.
  first_input,  ///< As they are. The output has the type of the first.
  none,         ///< As they are, and the output keeps its own type.
  half,
  fp32,
  by_function,  ///< `widest` or `fp32`, as its attributes decide.
};

enum class Gradient : std::uint8_t {
  cut,       ///< None flows through it.
  backward,  ///< Its own backward direction gives that of its first input, from g and `saved`.
  by_rule,   ///< gradient_rules.cpp builds it, or refuses the network if it has no rule.
};

enum class Operand : std::uint8_t { none, input0, input1, output0, output1 };

struct OperatorTraits {
  Op op;
  const char* name;
  /// Stands for it in a cell's `definition`, so it never changes and is never used again.
  int number;
  Cast cast = Cast::widest;
  Gradient gradient = Gradient::by_rule;
  std::array<Operand, 2> saved{};
};

inline constexpr auto kOperators = std::to_array<OperatorTraits>({
    {Op::view, "view", 0},
    {Op::detach, "detach", 1, Cast::widest, Gradient::cut},
    {Op::hold, "hold", 2},
    {Op::hold_previous, "hold_previous", 3},
    {Op::release, "release", 4},
    {Op::upload, "upload", 5},
    {Op::fill, "fill", 6, Cast::widest, Gradient::cut},
    {Op::copy, "copy", 7},
    {Op::window, "window", 8},
    {Op::concat, "concat", 9},
    {Op::stack, "stack", 10},
    {Op::resize, "resize", 11, Cast::by_function},
    {Op::convolution, "convolution", 12, Cast::half},
    {Op::matmul, "matmul", 13, Cast::half},
    {Op::batch_norm, "batch_norm", 14, Cast::first_input},
    {Op::layer_norm, "layer_norm", 35, Cast::fp32},
    {Op::attention, "attention", 36, Cast::half},
    {Op::sparse_convolution, "sparse_convolution", 37, Cast::half},
    {Op::max_pool,
     "max_pool",
     15,
     Cast::widest,
     Gradient::backward,
     {Operand::output1, Operand::input0}},
    {Op::unary, "unary", 16, Cast::by_function},
    {Op::binary, "binary", 17},
    {Op::reduce, "reduce", 18, Cast::by_function, Gradient::backward},
    {Op::extremum, "extremum", 19, Cast::widest, Gradient::backward, {Operand::output1}},
    {Op::gather, "gather", 20},
    {Op::scatter_add, "scatter_add", 21},
    {Op::put, "put", 22},
    {Op::select, "select", 23},
    {Op::top_k, "top_k", 24},
    {Op::roi_align, "roi_align", 25, Cast::fp32, Gradient::backward, {Operand::input1}},
    {Op::nms, "nms", 26, Cast::fp32},
    {Op::farthest_points, "farthest_points", 27},
    {Op::neighbours, "neighbours", 28, Cast::none, Gradient::cut},
    {Op::log_softmax, "log_softmax", 29, Cast::fp32, Gradient::backward, {Operand::output0}},
    {Op::nll_loss,
     "nll_loss",
     30,
     Cast::fp32,
     Gradient::backward,
     {Operand::input1, Operand::input0}},
    {Op::pointwise_loss,
     "pointwise_loss",
     31,
     Cast::fp32,
     Gradient::backward,
     {Operand::input0, Operand::input1}},
    {Op::sgd, "sgd", 32},
    {Op::adam_moments, "adam_moments", 33},
    {Op::adam_step, "adam_step", 34},
});

constexpr const OperatorTraits& traits_of(Op op) {
  return kOperators.at(static_cast<std::size_t>(op));
}

static_assert(kOperators.back().op == Op::adam_step && traits_of(Op::adam_step).op == Op::adam_step,
              "each operator needs a row, in the order of the enumeration");

constexpr bool is_bookkeeping(Op op) { return op <= Op::release; }

enum class Direction : std::uint8_t { forward, backward, backward_weights };

enum class Phase : std::uint8_t { load, forward, loss, backward, update, validation, resize };

/// `scalar` is the slope of leaky_relu, and the operand of scale, shift and clamp_min.
enum class Unary : std::uint8_t {
  relu,
  leaky_relu,
  sigmoid,
  exp,
  log,
  sqrt,
  rsqrt,
  square,
  scale,
  shift,
  clamp_min,
  silu,
  gelu,
};

/// What a unary function's gradient is computed from, which is therefore kept until backward.
enum class Saved : std::uint8_t { nothing, input, output };

constexpr Saved saved_by(Unary function) {
  switch (function) {
    case Unary::scale:
    case Unary::shift: return Saved::nothing;
    case Unary::log:
    case Unary::square:
    case Unary::silu:
    case Unary::gelu:
    case Unary::clamp_min: return Saved::input;
    default: return Saved::output;
  }
}

enum class Binary : std::uint8_t { add, subtract, multiply, divide, minimum, maximum, greater };

enum class Loss : std::uint8_t { logit_cross_entropy, smooth_l1 };

/// The kernels of scaled_dot_product_attention. They differ in what they allocate.
enum class AttentionKernel : std::uint8_t { efficient, flash, cudnn };

/// One figure for each spatial axis. An operator with fewer than three uses the first ones.
using Spatial = std::array<int, 3>;

constexpr Spatial all_axes(int value) { return {value, value, value}; }

/// The sliding window of a convolution or a pooling.
struct Window {
  Spatial kernel = all_axes(1);
  Spatial stride = all_axes(1);
  Spatial padding = all_axes(0);
  Spatial dilation = all_axes(1);
  int groups = 1;
  bool transposed = false;
};

}  // namespace oombench::inline workloads
