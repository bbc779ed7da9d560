#include "harness/gpu/kernels/census.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <typeinfo>
#include <utility>

#include "harness/gpu/kernels/fast_paths.hpp"

namespace oombench::gpu {
namespace {

template <std::size_t... Index>
const char* mangled_name(std::size_t index, std::index_sequence<Index...> /*all*/) {
  return std::array{typeid(std::variant_alternative_t<Index, Kernel>).name()...}.at(index);
}

std::int64_t last_extent(const TensorRef& tensor) { return tensor.shape[tensor.rank - 1]; }
std::int64_t per_thread(std::int64_t count) { return divide_up(count, kBlockThreads); }

/// The most elements of `to` that one of `from` overlaps, on axes 2 and 3.
std::int64_t overlapped(const TensorRef& from, const TensorRef& to) {
  return (divide_up(to.shape[2], from.shape[2]) + 1) * (divide_up(to.shape[3], from.shape[3]) + 1);
}

std::int64_t taps(const Window& window) {
  return std::int64_t{window.kernel[0]} * window.kernel[1] * window.kernel[2];
}

template <class Functor, class... Others>
concept OneOf = (std::is_same_v<Functor, Others> || ...);

/// A functor that is not named below has no loop.
std::int64_t turns(const auto& /*functor*/) { return 1; }

std::int64_t turns(const ResizeGradient& f) { return overlapped(f.dx, f.g); }
std::int64_t turns(const AdaptivePool& f) { return overlapped(f.y, f.x); }
std::int64_t turns(const AdaptivePoolGradient& f) { return overlapped(f.dx, f.g); }
std::int64_t turns(const MaxPool& f) { return taps(f.window); }
std::int64_t turns(const MaxPoolGradient& f) { return taps(f.window); }
std::int64_t turns(const OneOf<RoiAlign, RoiAlignGradient> auto& /*f*/) { return 16; }
std::int64_t turns(const Sum& f) { return divide_up(f.terms.count, f.lanes); }
std::int64_t turns(const NllLoss& f) { return divide_up(f.x.shape[0], f.lanes); }
std::int64_t turns(const Checksum& f) { return divide_up(element_count(f.tensor), f.lanes()); }
std::int64_t turns(const PutRows& f) { return f.indices.shape[0] + divide_up(f.row_size, f.lanes); }
std::int64_t turns(const OfferValues& f) { return f.indices.shape[f.axis]; }
std::int64_t turns(const OfferNonZero& f) { return f.indices.shape[0]; }
std::int64_t turns(const MarkOverlaps& /*f*/) { return kBoxesPerWord; }
std::int64_t turns(const SuppressBlock& /*f*/) { return 2 * kBoxesPerWord; }
std::int64_t turns(const ListSurvivors& f) { return f.mask.shape[1]; }
std::int64_t turns(const FindNeighbours& f) { return f.points.shape[1] * f.indices.shape[2]; }
std::int64_t turns(const Attend& f) {
  return f.of.k.shape[1] * (f.of.k.shape[2] + kFeaturesPerThread);
}
std::int64_t turns(const MultiplyRows& f) { return f.a.shape[2]; }
std::int64_t turns(const AttentionGradient& f) {
  return std::max(f.of.q.shape[1], f.of.k.shape[1]) *
         (f.of.k.shape[2] + f.of.v.shape[2] + kFeaturesPerThread);
}
std::int64_t turns(const SparseConvolution& f) {
  if (f.direction == Direction::backward_weights) return SparseConvolution::kRowsPerThread;
  return f.direction == Direction::forward ? f.w.shape[1] * f.w.shape[2] : f.w.shape[0];
}
std::int64_t turns(const LogSoftmax& f) { return 3 * last_extent(f.y); }
std::int64_t turns(const LogSoftmaxGradient& f) { return 2 * last_extent(f.dx); }

template <class Functor>
std::int64_t turns(const Vectorized<Functor>& /*f*/) {
  return kVectorLength;
}
template <class Reducer>
std::int64_t turns(const TiledReduction<Reducer>& f) {
  return divide_up(std::min(f.tiling.terms, f.tiling.chunk_terms()), f.tiling.lanes());
}
std::int64_t turns(const SelectBest& f) {
  return static_cast<std::int64_t>(sizeof(RankKey) + 1) * per_thread(last_extent(f.x));
}
std::int64_t turns(const PlaceByRank& f) { return f.selection.k; }
std::int64_t turns(const CountNonZero& /*f*/) { return MaskRange::kPerThread; }
std::int64_t turns(const ListNonZero& f) {
  return std::int64_t{2} * MaskRange::kPerThread + per_thread(f.range.tiles());
}
std::int64_t turns(const SweepOverlaps& f) {
  return f.mask.shape[0] * (1 + per_thread(f.mask.shape[1]));
}
std::int64_t turns(const SampleFarthest& f) {
  return f.subset.shape[1] * per_thread(f.points.shape[1]);
}
std::int64_t turns(const WideLogSoftmax& f) { return 3 * per_thread(last_extent(f.to)); }
std::int64_t turns(const TiledAttend& f) {
  const TensorRef& keys = f.plain.of.k;
  return divide_up(keys.shape[1], kTileSide) * keys.shape[2] + 3 * keys.shape[1];
}
std::int64_t turns(const TiledAttentionGradient& f) {
  const Attention& of = f.plain.of;
  const std::int64_t tokens = std::max(of.q.shape[1], of.k.shape[1]);
  return divide_up(tokens, kTileSide) * (of.k.shape[2] + of.v.shape[2]) + tokens;
}
std::int64_t turns(const TiledSparseConvolution& f) { return turns(f.plain); }

class CountingBackend final : public Backend {
 public:
  void launch(const Kernel& kernel, std::int64_t /*count*/) override {
    KernelUse& use = uses[kernel_name(kernel.index())];
    use = {use.launches + 1, std::max(use.longest_loop, longest_loop(kernel))};
  }
  void multiply(const MatrixProduct& /*product*/) override { ++uses["cuBLAS"].launches; }
  void convolve(const ConvolutionCall& /*call*/) override { ++uses["cuDNN convolution"].launches; }

  std::map<std::string, KernelUse> uses;
};

}  // namespace

std::string kernel_name(std::size_t index) {
  const char* mangled =
      mangled_name(index, std::make_index_sequence<std::variant_size_v<Kernel>>());
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  std::string name = full ? full.get() : mangled;
  constexpr std::string_view kNamespace = "oombench::gpu::";
  for (std::size_t at = 0; (at = name.find(kNamespace)) != std::string::npos;)
    name.erase(at, kNamespace.size());
  return name;
}

std::int64_t longest_loop(const Kernel& kernel) {
  return std::visit([](const auto& functor) { return turns(functor); }, kernel);
}

std::map<std::string, KernelUse> kernels_of_step(const Program& program, std::int64_t seed,
                                                 std::int64_t step) {
  std::vector<std::int64_t> sizes;
  program.sizes.evaluate(seed, step, sizes);
  // Nothing is read or written, so a slot needs only an aligned address of its own.
  std::vector<Quad> slots(program.slot_count);
  std::vector<std::uint64_t> scratch(FastPaths::kScratchWords);
  CountingBackend backend;
  FastPaths fast_paths(backend, scratch);
  for (const Instruction& instruction : program.section_of(step)) {
    if (instruction.kind != Instruction::Kind::run) continue;
    const Call call = call_of(program, program.runs[instruction.run], sizes,
                              [&](Slot slot) { return &slots[slot]; });
    if (is_cudnn_batch_norm(call)) {
      ++backend.uses["cuDNN batch norm"].launches;
    } else {
      fast_paths.execute(call);
    }
  }
  return std::move(backend.uses);
}

}  // namespace oombench::gpu
