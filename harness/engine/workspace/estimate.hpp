#pragma once

#include <array>
#include <vector>

#include "harness/engine/workspace/source.hpp"

namespace oombench::engine {

/// What cuDNN's first choice tends to want, with a fallback that wants nothing. Needs no NVIDIA
/// library.
class EstimatedWorkspace final : public WorkspaceSource {
 public:
  /// The draw in which every convolution that can use the tensor cores makes its copies for them.
  static constexpr int kCopyingDraw = 1;
  /// From this draw on, some convolutions also get one of cuDNN's rarer kinds of engine.
  static constexpr int kFirstWideDraw = 10'000;
  /// From this draw on, the only unusual engines are those that cuDNN favours on a B200.
  static constexpr int kFirstBlackwellDraw = 100'000;

  /// Draw 0 is the best guess. Each other is another set of choices that cuDNN could well make.
  explicit EstimatedWorkspace(int compute_capability, int draw = 0)
      : compute_capability_(compute_capability), draw_(draw) {}

  std::span<const Bytes> candidates(const ConvolutionProblem& problem) override;

 private:
  int compute_capability_;
  int draw_;
  std::array<Bytes, 3> sizes_{};
};

/// For the steps that a card computes. An engine wants a little more than the copies that the
/// estimate counts, and would be passed over for one several times slower. So where the estimate
/// is nearly enough for cuDNN's first choice, it is raised to that.
class ToppedUpEstimate final : public WorkspaceSource {
 public:
  ToppedUpEstimate(int compute_capability, WorkspaceSource& engines)
      : estimate_(compute_capability), engines_(engines) {}

  std::span<const Bytes> candidates(const ConvolutionProblem& problem) override;

 private:
  EstimatedWorkspace estimate_;
  WorkspaceSource& engines_;
  std::vector<Bytes> sizes_;
};

}  // namespace oombench::engine
