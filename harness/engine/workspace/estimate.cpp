#include "harness/engine/workspace/estimate.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "workloads/core/inputs/random.hpp"

namespace oombench::engine {
namespace {

/// Nearly all of a workspace is copies of operands, transposed or rounded for the tensor cores.
enum class Copied : std::uint8_t { nothing, filter, inputs, everything };

/// Multiplications for each element of the input and the output.
double intensity_of(const ConvolutionProblem& problem) {
  const auto bytes = [&](const auto& tensor) {
    return static_cast<double>(problem.bytes_of(tensor));
  };
  const auto filter =
      static_cast<double>(problem.w[1] * problem.w[2] * problem.w[3] * problem.w[4]);
  return filter * bytes(problem.y) / (bytes(problem.x) + bytes(problem.y));
}

/// The intensity from which the tensor cores repay the copies. It is lower where they are the
/// faster, and for a weight gradient, which is slow without them.
double break_even_intensity(const ConvolutionProblem& problem, int capability) {
  if (capability == 80 || capability >= 90) return problem.direction == Direction::forward ? 32 : 8;
  if (problem.type == DType::f32) return 128;
  return problem.direction == Direction::backward_weights ? 8 : 64;
}

/// Fitted to cuDNN 9.19's first choices; docs/accuracy.md gives the error.
Copied copied_for(const ConvolutionProblem& problem, int capability, bool repays_copies) {
  const bool half = problem.type != DType::f32;
  if (capability < (half ? 70 : 80)) return Copied::nothing;  // No tensor cores for this type.
  const bool reads_as_stored = half || (capability >= 90 && capability < 120);
  if (reads_as_stored && problem.channels_last) return Copied::filter;
  if (!repays_copies) return Copied::nothing;
  if (reads_as_stored) return Copied::everything;
  // The other architectures round fp32 inputs to TF32 in a pass of their own.
  const bool data_gradient = problem.direction == Direction::backward;
  if (problem.direction == Direction::backward_weights) return Copied::everything;
  return data_gradient && !problem.channels_last ? Copied::everything : Copied::inputs;
}

/// cuDNN takes a large batch in slices that 32-bit indices reach, and copies one at a time.
ConvolutionProblem first_slice_of(ConvolutionProblem problem) {
  const std::int64_t batch = std::exchange(problem.x[0], 1);
  problem.y[0] = 1;
  const std::int64_t elements = std::max(problem.bytes_of(problem.x), problem.bytes_of(problem.y)) /
                                element_bytes(problem.type);
  const std::int64_t reached =
      std::numeric_limits<int>::max() / std::max<std::int64_t>(elements, 1);
  problem.x[0] = problem.y[0] = std::min(batch, std::max<std::int64_t>(reached, 1));
  return problem;
}

Bytes padded(Bytes bytes, std::int64_t channels, std::int64_t multiple) {
  return bytes / channels * round_up(channels, multiple);
}

/// A sum that is split in parts keeps an fp32 output for each, in tiles of channels.
Bytes split_sum_workspace(const ConvolutionProblem& slice, std::int64_t parts) {
  const Bytes y = slice.bytes_of(slice.y);
  const Bytes part = padded(y, slice.y[1], 64) / element_bytes(slice.type) * 4;
  return slice.bytes_of(slice.x) + slice.bytes_of(slice.w) + y + parts * part;
}

/// The workspace of a rarer kind of engine, if `chance` gives the convolution one. The kinds are
/// among cuDNN 9.19's first choices for the catalogue, and mostly come more often here than there.
std::optional<Bytes> rare_workspace(const ConvolutionProblem& slice, int capability,
                                    std::uint64_t chance) {
  const Bytes x = slice.bytes_of(slice.x);
  const Bytes w = slice.bytes_of(slice.w);
  const Bytes y = slice.bytes_of(slice.y);
  const std::uint64_t kind = chance % 16;
  const auto variant = static_cast<Bytes>(chance / 16 % 6);
  if (kind == 0 && slice.direction == Direction::forward &&
      capability >= (slice.type == DType::f32 ? 100 : 80))
    return split_sum_workspace(slice, 1 + variant % 3);
  // Only one operand is copied.
  if (kind == 1) return w + (variant % 2 == 0 ? x : y);
  // The copies have their channels padded to a multiple of 8.
  const Bytes copies = padded(x, slice.x[1], 8) + padded(y, slice.y[1], 8);
  if (kind >= 12 && copies > x + y) return w + copies;
  return std::nullopt;
}

/// On data-centre Blackwell, unusual engines are the rule for large 1x1 convolutions in half
/// precision, so they come in many layers at once. A short sum over very many pixels goes to an
/// fp32 engine, which converts both maps. A long one is split about half of the time.
std::optional<Bytes> blackwell_workspace(const ConvolutionProblem& slice, int draw) {
  constexpr std::int64_t kLongestShortSum = 256;
  if (slice.type == DType::f32 || slice.channels_last || slice.direction != Direction::forward ||
      slice.w[2] * slice.w[3] * slice.w[4] > 1 || slice.stride[0] > 1)
    return std::nullopt;
  const std::int64_t channels = slice.x[1];
  const std::uint64_t chance = mix(draw, channels);
  if (channels > kLongestShortSum)
    return chance % 2 == 0 ? std::optional(split_sum_workspace(slice, 1)) : std::nullopt;
  const std::int64_t pixels = slice.x[0] * slice.x[2] * slice.x[3] * slice.x[4];
  if (pixels < std::int64_t{1} << (19 + chance % 3)) return std::nullopt;
  return pixels * (round_up(channels, 4) + round_up(slice.y[1], 4)) * element_bytes(DType::f32);
}

}  // namespace

std::span<const Bytes> EstimatedWorkspace::candidates(const ConvolutionProblem& problem) {
  const ConvolutionProblem slice = first_slice_of(problem);
  const Bytes x = slice.bytes_of(slice.x);
  const Bytes w = slice.bytes_of(slice.w);
  const Bytes y = slice.bytes_of(slice.y);
  // The fitted rule is wrong for about a quarter of convolutions, and so is each other draw. Like
  // cuDNN, a draw mostly keeps its choice for a layer from one image size to the next.
  std::uint64_t chance = mix(draw_, static_cast<int>(problem.direction));
  // cuDNN also tends to treat alike the layers that read one input, as every other wide draw does.
  const bool is_wide = draw_ >= kFirstWideDraw;
  for (const std::int64_t extent : std::span(problem.w).subspan(is_wide ? draw_ % 2 : 0))
    chance = mix(chance, extent);
  const bool is_blackwell_draw = draw_ >= kFirstBlackwellDraw;
  const bool misjudges = draw_ > 0 && !is_blackwell_draw && chance % 4 == 0;
  const bool repays_copies =
      draw_ == kCopyingDraw ||
      (intensity_of(problem) >= break_even_intensity(problem, compute_capability_)) != misjudges;
  // A weight gradient is summed in parts, which take 1 to 16 MiB; most often about 4.
  const Bytes parts = problem.direction == Direction::backward_weights
                          ? std::min(x + y, kMiB << (draw_ > 0 ? chance / 4 % 5 : 2))
                          : 0;
  Bytes usual = 0;
  switch (copied_for(problem, compute_capability_, repays_copies)) {
    case Copied::nothing: break;
    case Copied::filter: usual = parts > 0 ? w + parts : 0; break;
    case Copied::inputs: usual = w + (problem.direction == Direction::forward ? x : y); break;
    case Copied::everything: usual = x + w + y + parts; break;
  }
  std::optional<Bytes> rare;
  if (is_blackwell_draw) {
    rare = blackwell_workspace(slice, draw_);
  } else if (is_wide) {
    rare = rare_workspace(slice, compute_capability_, mix(chance, 0));
  }
  sizes_ = {rare.value_or(usual), rare ? usual : 0, 0};
  return std::span(sizes_).first(rare ? 3 : 2);
}

std::span<const Bytes> ToppedUpEstimate::candidates(const ConvolutionProblem& problem) {
  const auto estimated = estimate_.candidates(problem);
  sizes_.assign(estimated.begin(), estimated.end());
  const Bytes wanted = engines_.candidates(problem).front();
  if (wanted <= sizes_.front() + std::max(4 * kMiB, sizes_.front() / 10))
    sizes_.front() = std::max(sizes_.front(), wanted);
  return sizes_;
}

}  // namespace oombench::engine
