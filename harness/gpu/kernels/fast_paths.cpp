#include "harness/gpu/kernels/fast_paths.hpp"

#include <algorithm>
#include <bit>

#include "harness/gpu/kernels/launches.hpp"
#include "harness/gpu/kernels/streams.hpp"

namespace oombench::gpu {
namespace {

/// Calls `work(start, count)` for stretches of at most `longest` that cover `total`.
template <class Work>
void in_stretches(std::int64_t total, std::int64_t longest, const Work& work) {
  for (std::int64_t start = 0; start < total; start += longest)
    work(start, std::min(longest, total - start));
}

int power_of_two_for(std::int64_t count, int most) {
  return static_cast<int>(std::bit_ceil(std::clamp<std::uint64_t>(count, 1, most)));
}

Tiling tiling_for(std::int64_t results, std::int64_t terms, bool terms_adjoin) {
  constexpr int kWarp = 32;
  constexpr int kFewestTermsPerThread = 4;
  const int width =
      terms_adjoin ? kBlockThreads / power_of_two_for(terms / kFewestTermsPerThread, kBlockThreads)
                   : power_of_two_for(results, terms > kTermsPerThread ? kWarp : kBlockThreads);
  return {terms, terms_adjoin, width};
}

bool has_rank_keys(const TensorRef& x, int axis) {
  return !is_empty(x) && x.type != DType::i64 && x.shape[axis] <= UINT32_MAX;
}

bool is_wide(const TensorRef& lines) { return lines.shape[lines.rank - 1] >= kBlockThreads; }

}  // namespace

void FastPaths::execute(const Call& call) {
  switch (call.op) {
    case Op::nms: return launches::nms(call, *this, true);
    case Op::extremum:
      if (extremum(call)) return;
      break;
    case Op::top_k:
      if (top_k(call)) return;
      break;
    case Op::select:
      if (select(call)) return;
      break;
    case Op::farthest_points:
      if (farthest_points(call)) return;
      break;
    default: break;
  }
  gpu::execute(call, *this);
}

template <class Functor>
bool FastPaths::replace(const Functor& functor, std::int64_t count) {
  if constexpr (Elementwise<Functor>) {
    if (!vectorized(functor, 0, 0)) return false;
    in_stretches(count, kLongestStream, [&](std::int64_t start, std::int64_t length) {
      target_.launch(vectorized(functor, start, length).value(), divide_up(length, kVectorLength));
    });
  }
  return Elementwise<Functor>;
}

void FastPaths::launch(const Kernel& kernel, std::int64_t count) {
  if (!std::visit([&](const auto& functor) { return replace(functor, count); }, kernel))
    target_.launch(kernel, count);
}

template <class Reducer>
void FastPaths::reduce(const Reducer& reducer, std::int64_t results, std::int64_t terms,
                       bool terms_adjoin) {
  TiledReduction<Reducer> reduction{reducer, tiling_for(results, terms, terms_adjoin), 0, results};
  const std::int64_t chunks = reduction.tiling.chunks();
  if (chunks == 1) return target_.launch(reduction, reduction.tiles());

  reduction.totals = reinterpret_cast<typename Reducer::Value*>(scratch_.data());
  in_stretches(results, std::ssize(scratch_), [&](std::int64_t start, std::int64_t count) {
    reduction.start = start;
    reduction.count = count;
    launches::fill(array_of(reduction.totals, count), 0, target_);
    for (const bool finishing : {false, true}) {
      reduction.finishing = finishing;
      target_.launch(reduction, reduction.tiles() * (finishing ? 1 : chunks));
    }
  });
}

bool FastPaths::replace(const Sum& sum, std::int64_t /*count*/) {
  const Terms& terms = sum.terms;
  const bool adjoin = terms.strides[0] == 1;
  if (!is_floating(sum.y.type)) {
    reduce(IntegerSum{{}, sum}, sum.results, terms.count, adjoin);
    return true;
  }
  // The tensor is dense, so every other stride is a multiple of the innermost extent.
  const bool in_vectors = sum.of == Sum::Of::values && adjoin && holds_vectors(sum.x) &&
                          terms.shape[0] % kVectorLength == 0;
  reduce(FloatSum{{}, sum, in_vectors}, sum.results, terms.count / (in_vectors ? kVectorLength : 1),
         adjoin);
  return true;
}

bool FastPaths::replace(const NllLoss& loss, std::int64_t /*count*/) {
  reduce(LossSum{{}, loss}, 1, loss.x.shape[0], false);
  return true;
}

bool FastPaths::replace(const LogSoftmax& softmax, std::int64_t lines) {
  if (!is_wide(softmax.y)) return false;
  target_.launch(WideLogSoftmax{softmax.x, softmax.y}, lines);
  return true;
}

bool FastPaths::replace(const LogSoftmaxGradient& gradient, std::int64_t lines) {
  if (!is_wide(gradient.dx)) return false;
  target_.launch(WideLogSoftmax{gradient.g, gradient.dx, true, gradient.y}, lines);
  return true;
}

bool FastPaths::replace(const PutRows& put, std::int64_t /*count*/) {
  const std::int64_t rows = element_count(put.indices);
  in_stretches(put.y.shape[0], std::ssize(scratch_), [&](std::int64_t start, std::int64_t count) {
    launches::fill(array_of(scratch_.data(), count), 0, target_);
    target_.launch(PutClaimedRows{put, start, count, scratch_.data(), false}, rows);
    target_.launch(PutClaimedRows{put, start, count, scratch_.data(), true}, rows * put.row_size);
  });
  return true;
}

bool FastPaths::replace(const Attend& attend, std::int64_t /*count*/) {
  target_.launch(TiledAttend{attend}, TokenTile::count_in(attend.y));
  return true;
}

bool FastPaths::replace(const AttentionGradient& gradient, std::int64_t /*count*/) {
  target_.launch(TiledAttentionGradient{gradient}, TokenTile::count_in(gradient.result));
  return true;
}

bool FastPaths::replace(const SparseConvolution& convolution, std::int64_t /*count*/) {
  const TensorRef& w = convolution.w;
  if (is_empty(w) || element_count(w) > INT32_MAX) return false;
  const TiledSparseConvolution tiled{convolution, Divisor(static_cast<std::uint32_t>(w.shape[2]))};
  target_.launch(tiled, tiled.count());
  return true;
}

bool FastPaths::extremum(const Call& call) {
  const TensorRef& x = call.inputs.at(0);
  const int axis = call.attributes.axis;
  if (!launches::is_forward(call) || !has_rank_keys(x, axis)) return false;
  const Extremum best{x, call.outputs.at(0), call.outputs.at(1), x.strides[axis],
                      call.attributes.binary == Binary::minimum};
  reduce(best, element_count(best.values), x.shape[axis], best.stride == 1);
  return true;
}

bool FastPaths::top_k(const Call& call) {
  const TensorRef& x = call.inputs.at(0);
  const TensorRef& values = call.outputs.at(0);
  const int axis = x.rank - 1;
  const std::int64_t k = values.shape[axis];
  if (!has_rank_keys(x, axis) || k == 0 || k > std::min(x.shape[axis], std::ssize(scratch_)))
    return false;
  in_stretches(element_count(values) / k, std::ssize(scratch_) / k,
               [&](std::int64_t first_line, std::int64_t lines) {
                 const SelectBest selection{x, k, first_line, lines, scratch_.data()};
                 target_.launch(selection, lines);
                 target_.launch(PlaceByRank{selection, values, call.outputs.at(1)}, lines * k);
               });
  return true;
}

bool FastPaths::select(const Call& call) {
  const TensorRef& given = call.inputs.at(0);
  const TensorRef& indices = call.outputs.at(0);
  if (is_empty(indices)) return false;
  // Below four axes every layout is row-major, and one axis spares the threads their divisions.
  const TensorRef mask = given.rank < 4 ? flattened(given) : given;
  launches::fill(indices, kVacant, target_);
  // Two words take turns at carrying the total from one range to the next.
  const std::int64_t tiles = std::min(MaskRange::kMostTiles, std::ssize(scratch_) - 2);
  const std::uint64_t* found = nullptr;
  in_stretches(element_count(mask), tiles * MaskRange::kPerTile,
               [&](std::int64_t start, std::int64_t count) {
                 const MaskRange range{mask, start, start + count, &scratch_[2]};
                 std::uint64_t* total = &scratch_[found == scratch_.data() ? 1 : 0];
                 target_.launch(CountNonZero{range}, range.tiles());
                 target_.launch(ListNonZero{range, indices, found, total}, range.tiles());
                 found = total;
               });
  launches::pad(indices, element_count(mask), target_);
  return true;
}

bool FastPaths::farthest_points(const Call& call) {
  const SampleFarthest sample{call.inputs.at(0), call.outputs.at(0), call.outputs.at(1)};
  if (!has_rank_keys(sample.distances, 1) || is_empty(sample.subset)) return false;
  target_.launch(sample, sample.points.shape[0]);
  return true;
}

}  // namespace oombench::gpu
