#pragma once

#include <span>

#include "harness/gpu/kernels/backend.hpp"

namespace oombench::gpu {

/// Carries out operators with launch shapes that suit a card. A call that no fast path covers gets
/// the reference functors, and gives the same result either way, up to the order of its sums.
class FastPaths final : private Backend {
 public:
  /// What a card sets aside for `scratch`, outside the allocator under test.
  static constexpr std::int64_t kScratchWords = 4 * kMiB / 8;

  /// `scratch` is the target's memory, and at least 3 words. Work that needs more of it is done in
  /// several launches.
  FastPaths(Backend& target, std::span<std::uint64_t> scratch)
      : target_(target), scratch_(scratch) {}

  void execute(const Call& call);

 private:
  // The reference operators launch through these, which exchange one functor at a time.
  void launch(const Kernel& kernel, std::int64_t count) override;
  void multiply(const MatrixProduct& product) override { target_.multiply(product); }
  void convolve(const ConvolutionCall& call) override { target_.convolve(call); }

  // Each of the rest returns false, having done nothing, if it does not cover what it is given.
  bool replace(const Sum& sum, std::int64_t count);
  bool replace(const NllLoss& loss, std::int64_t count);
  bool replace(const LogSoftmax& softmax, std::int64_t lines);
  bool replace(const LogSoftmaxGradient& gradient, std::int64_t lines);
  bool replace(const PutRows& put, std::int64_t count);
  bool replace(const Attend& attend, std::int64_t count);
  bool replace(const AttentionGradient& gradient, std::int64_t count);
  bool replace(const SparseConvolution& convolution, std::int64_t count);
  template <class Functor>
  bool replace(const Functor& functor, std::int64_t count);

  bool extremum(const Call& call);
  bool top_k(const Call& call);
  bool select(const Call& call);
  bool farthest_points(const Call& call);

  template <class Reducer>
  void reduce(const Reducer& reducer, std::int64_t results, std::int64_t terms, bool terms_adjoin);

  Backend& target_;
  std::span<std::uint64_t> scratch_;
};

}  // namespace oombench::gpu
