#pragma once

#include <variant>

#include "harness/gpu/kernels/arrange.hpp"
#include "harness/gpu/kernels/attention.hpp"
#include "harness/gpu/kernels/batch_norm.hpp"
#include "harness/gpu/kernels/compaction.hpp"
#include "harness/gpu/kernels/elementwise.hpp"
#include "harness/gpu/kernels/indexing.hpp"
#include "harness/gpu/kernels/layer_norm.hpp"
#include "harness/gpu/kernels/losses.hpp"
#include "harness/gpu/kernels/memory_pattern.hpp"
#include "harness/gpu/kernels/nms.hpp"
#include "harness/gpu/kernels/optimizers.hpp"
#include "harness/gpu/kernels/points.hpp"
#include "harness/gpu/kernels/pooling.hpp"
#include "harness/gpu/kernels/radix_select.hpp"
#include "harness/gpu/kernels/ranking.hpp"
#include "harness/gpu/kernels/reduction.hpp"
#include "harness/gpu/kernels/roi_align.hpp"
#include "harness/gpu/kernels/sparse_convolution.hpp"
#include "harness/gpu/kernels/tiled_attention.hpp"
#include "harness/gpu/kernels/tiled_reduction.hpp"
#include "harness/gpu/kernels/tiled_sparse_convolution.hpp"
#include "harness/gpu/kernels/vectorized.hpp"

namespace oombench::gpu {

/// Every functor that can be launched. Each is trivially copyable, does the work of one thread or
/// one Block for an index, and names the memory that it touches in `operands()`.
///
/// The references come first: they use no scratch memory, and no thread waits for another. The
/// fast paths, which FastPaths puts in their place on a card, begin with Vectorized<Fill>.
using Kernel = std::variant<
    Fill, Upload, ApplyUnary, ApplyIntegerUnary, UnaryGradient, ApplyBinary, Copy, Crop, Resize,
    ResizeGradient, Sum, Checksum, InvertDeviation, Normalize, FinishScaleGradient,
    NormalizeGradient, NormalizeRows, NormalizeRowsGradient, MaxPool, MaxPoolGradient, AdaptivePool,
    AdaptivePoolGradient, Gather, ScatterAdd, PutRows, OfferValues, OfferNonZero, PadIndices,
    TakeAlong, ExtremumGradient, RoiAlign, RoiAlignGradient, MarkOverlaps, SuppressBlock,
    ListSurvivors, ApproachSubset, ChooseFarthest, FindNeighbours, LogSoftmax, LogSoftmaxGradient,
    NllLoss, NllLossGradient, PointwiseLoss, PointwiseLossGradient, SgdStep, AdamMoments, AdamStep,
    Attend, MultiplyRows, AttentionGradient, SparseConvolution, MemoryPattern, Vectorized<Fill>,
    Vectorized<Copy>, Vectorized<ApplyUnary>, Vectorized<UnaryGradient>, Vectorized<ApplyBinary>,
    Vectorized<Normalize>, Vectorized<NormalizeGradient>, Vectorized<PointwiseLoss>,
    Vectorized<PointwiseLossGradient>, Vectorized<SgdStep>, Vectorized<AdamMoments>,
    Vectorized<AdamStep>, TiledReduction<FloatSum>, TiledReduction<IntegerSum>,
    TiledReduction<LossSum>, TiledReduction<Extremum>, SelectBest, PlaceByRank, CountNonZero,
    ListNonZero, SweepOverlaps, SampleFarthest, WideLogSoftmax, PutClaimedRows, TiledAttend,
    TiledAttentionGradient, TiledSparseConvolution>;

inline constexpr std::size_t kFirstFastPath = Kernel(Vectorized<Fill>{}).index();

static_assert(std::is_trivially_copyable_v<Kernel>);

}  // namespace oombench::gpu
