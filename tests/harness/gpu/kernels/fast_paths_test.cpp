// Each fast path against its reference, on shapes that reach its edges.

#include "harness/gpu/kernels/fast_paths.hpp"
#include "workloads/frameworks/compile.hpp"

#include <gmock/gmock.h>

#include <random>

#include "harness/gpu/kernels/census.hpp"
#include "harness/gpu/kernels/streams.hpp"
#include "tests/harness/gpu/kernels/host_machine.hpp"
#include "workloads/networks/catalogue.hpp"

namespace oombench::test {
namespace {

using namespace gpu;

/// Remembers which kernels it was asked for.
class RecordingBackend final : public Backend {
 public:
  void launch(const Kernel& kernel, std::int64_t count) override {
    names.push_back(kernel_name(kernel.index()));
    shuffled_.launch(kernel, count);
  }
  void multiply(const MatrixProduct& product) override { shuffled_.multiply(product); }
  void convolve(const ConvolutionCall& call) override { shuffled_.convolve(call); }

  std::vector<std::string> names;

 private:
  ShuffledBackend shuffled_;
};

struct Output {
  Extents shape;
  DType type = DType::f32;
};

class FastPath : public testing::TestWithParam<bool> {
 protected:
  TensorRef scatter(const Extents& shape, DType type = DType::f32) {
    const TensorRef tensor = bench.blank(shape, type);
    assign(tensor, scattered(element_count(tensor), ++seed_));
    return tensor;
  }

  /// Whole numbers below `bound`, so that there are ties and zeros.
  TensorRef whole(const Extents& shape, unsigned bound, DType type) {
    const TensorRef tensor = bench.blank(shape, type);
    std::mt19937 random(++seed_);
    Values values(element_count(tensor));
    for (double& value : values) value = static_cast<double>(random() % bound);
    assign(tensor, values);
    return tensor;
  }

  /// The call must use `kernel`, and give what the reference gives.
  void check(const std::string& kernel, Call call, const std::vector<Output>& outputs,
             double tolerance = 0, std::size_t scratch_words = 4096) {
    Call reference = call;
    for (const auto& [shape, type] : outputs) {
      call.outputs.push_back(bench.blank(shape, type));
      reference.outputs.push_back(bench.blank(shape, type));
    }
    HostBackend host;
    execute(reference, host);
    RecordingBackend card;
    std::vector<std::uint64_t> scratch(scratch_words, ~std::uint64_t{0});
    FastPaths(card, scratch).execute(call);
    EXPECT_THAT(card.names, testing::Contains(kernel));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Values wanted = values_of(reference.outputs[i]);
      const Values got = values_of(call.outputs[i]);
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        ASSERT_THAT(got[at], testing::NanSensitiveDoubleNear(wanted[at], tolerance))
            << kernel << ", output " << i << ", element " << at << " of " << wanted.size();
      }
    }
  }

  Bench bench{GetParam()};

 private:
  unsigned seed_ = 0;
};
INSTANTIATE_TEST_SUITE_P(ChannelsLast, FastPath, testing::Bool());

TEST(Divisor, AgreesWithDivisionUpToItsLimit) {
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const auto divisor = static_cast<std::uint32_t>(1 + random() % (INT32_MAX >> (i % 31)));
    const std::uint32_t last_multiple = INT32_MAX / divisor * divisor;
    for (const std::uint32_t dividend :
         {0U, divisor - 1, divisor, last_multiple - 1, last_multiple, std::uint32_t{INT32_MAX}}) {
      ASSERT_EQ(Divisor(divisor).quotient(dividend), dividend / divisor) << divisor;
      ASSERT_EQ(Divisor(divisor).remainder(dividend), dividend % divisor) << divisor;
    }
  }
}

TEST_P(FastPath, BroadcastsInEveryType) {
  for (const DType type : {DType::f32, DType::f16, DType::bf16}) {
    for (const Extents& shape : {Extents{3, 16, 4, 6}, Extents{3, 5, 7, 3}}) {
      for (const Extents& other : {shape, Extents{}, Extents{1, shape[1], 1, 1},
                                   Extents{3, 1, 1, 1}, Extents{1, 1, shape[2], shape[3]}}) {
        check("Vectorized<ApplyBinary>",
              {.op = Op::binary,
               .attributes = {.binary = Binary::subtract},
               .inputs = {scatter(other), scatter(shape, type)}},
              {{shape, type}});
        check("Vectorized<Copy>", {.op = Op::copy, .inputs = {scatter(other, type)}}, {{shape}});
      }
    }
  }
}

TEST_P(FastPath, LeavesWhatItCannotStreamToTheReference) {
  check("ApplyBinary", {.op = Op::binary, .inputs = {scatter({3, 1, 5}), scatter({3, 4, 5})}},
        {{{3, 4, 5}}});
  check("Copy",
        {.op = Op::copy, .attributes = {.permutation = {1, 0}}, .inputs = {scatter({8, 8})}},
        {{{8, 8}}});
  const TensorRef misaligned = rows_of(scatter({10, 3}), 1, 9);
  check("ApplyUnary", {.op = Op::unary, .inputs = {misaligned}}, {{{9, 3}}});
}

TEST_P(FastPath, StartsALaterStretchAtTheRightPlaceOfABroadcast) {
  const Extents shape = {4, 5, 7, 3};
  const TensorRef a = scatter(shape);
  const TensorRef b = broadcast_to(scatter({1, 5, 1, 1}), 4);
  const ApplyBinary whole{a, b, bench.blank(shape)};
  const ApplyBinary in_parts{a, b, bench.blank(shape)};
  HostBackend host;
  host.launch(whole, 420);
  for (std::int64_t start = 0; start < 420; start += 32) {
    const std::int64_t count = std::min<std::int64_t>(32, 420 - start);
    host.launch(vectorized(in_parts, start, count).value(), divide_up(count, kVectorLength));
  }
  EXPECT_EQ(values_of(in_parts.y), values_of(whole.y));
}

TEST_P(FastPath, SumsAlongAnyAxes) {
  const Extents shape = {41, 6, 16, 9};
  for (const Extents& result : {Extents{1, 6, 1, 1}, Extents{41, 6, 1, 1}, Extents{1, 1, 1, 1},
                                Extents{1, 6, 16, 9}, Extents{41, 1, 16, 1}}) {
    for (const bool average : {false, true}) {
      const Attributes how{.average = average};
      check("TiledReduction<FloatSum>", {Op::reduce, {}, how, 0, {scatter(shape)}}, {{result}},
            1e-3, 4);
      check("TiledReduction<IntegerSum>", {Op::reduce, {}, how, 0, {whole(shape, 100, DType::i32)}},
            {{result, DType::i64}}, 0, 4);
    }
  }
  const TensorRef scores = scatter({40'000, 3});
  check("TiledReduction<LossSum>",
        {.op = Op::nll_loss, .inputs = {scores, whole({40'000}, 3, DType::i64)}}, {{{}}}, 1e-5);
}

TEST_P(FastPath, RoundsALongHalfPrecisionSumOnce) {
  const TensorRef ones = bench.tensor({3000, 2, 3, 3}, Values(54'000, 1), DType::bf16);
  const TensorRef sums = bench.blank({1, 2, 1, 1}, DType::bf16);
  ShuffledBackend card;
  std::vector<std::uint64_t> scratch(3);
  FastPaths(card, scratch).execute({.op = Op::reduce, .inputs = {ones}, .outputs = {sums}});
  EXPECT_THAT(values_of(sums), testing::Each(from_bf16(to_bf16(27'000))));
}

TEST_P(FastPath, NormalizesWhereCudnnDoesNot) {
  const Extents shape = {30, 8, 7, 7};
  const auto vector = [&] { return whole({8}, 4, DType::f32); };
  const std::vector<Output> outputs = {{shape}, {{8}}, {{8}}};
  check("Vectorized<Normalize>",
        {Op::batch_norm,
         {},
         {.training = true},
         0,
         {scatter(shape), vector(), vector(), vector(), vector()}},
        outputs, 1e-4);
  check("Vectorized<NormalizeGradient>",
        {Op::batch_norm,
         Direction::backward,
         {.training = true},
         0,
         {scatter(shape), scatter(shape), vector(), vector(), vector()}},
        outputs, 1e-2);
}

TEST_P(FastPath, FindsTheFirstOfEqualExtrema) {
  for (const Binary which : {Binary::minimum, Binary::maximum}) {
    for (const int axis : {0, 1, 3}) {
      Extents shape = {1200, 3, 2, 5};
      const TensorRef x = whole(shape, 7, axis == 1 ? DType::i32 : DType::f16);
      if (axis == 0) store(x, 777, NAN);
      shape[axis] = 1;
      check("TiledReduction<Extremum>", {Op::extremum, {}, {.binary = which, .axis = axis}, 0, {x}},
            {{shape, x.type}, {shape, DType::i64}}, 0, 7);
    }
  }
}

TEST_P(FastPath, RanksTheBestWithTiesAndNan) {
  for (const auto& [length, k] : {std::pair{1, 1}, {300, 300}, {700, 20}, {3000, 257}}) {
    for (const TensorRef& x : {scatter({2, 2, 1, length}), whole({2, 2, 1, length}, 3, DType::f32),
                               whole({2, 2, 1, length}, 1, DType::bf16)}) {
      store(x, length / 2, NAN);
      check("PlaceByRank", {.op = Op::top_k, .inputs = {x}},
            {{{2, 2, 1, k}, x.type}, {{2, 2, 1, k}, DType::i64}}, 0, 600);
    }
  }
}

TEST_P(FastPath, ListsNonZeroElementsAcrossTilesAndRanges) {
  for (const Extents& shape : {Extents{5}, Extents{4096}, Extents{7, 11, 17, 19}}) {
    for (const std::int64_t places : {3, 1000, 13'000}) {
      check("ListNonZero", {.op = Op::select, .inputs = {whole(shape, 2, DType::u8)}},
            {{{places}, DType::i64}}, 0, 4);
    }
  }
}

TEST_P(FastPath, SuppressesOverlapsInOneSweep) {
  for (const std::int64_t boxes : {1, 64, 333}) {
    check("SweepOverlaps", {Op::nms, {}, {.scalar = 0.2}, 0, {whole({boxes, 4}, 30, DType::f32)}},
          {{{boxes}, DType::i64}, {{boxes, divide_up(boxes, 64)}, DType::i64}});
  }
}

TEST_P(FastPath, SamplesPutsAndTakesWideSoftmaxes) {
  check("SampleFarthest",
        {.op = Op::farthest_points, .inputs = {whole({2, 300, 3}, 5, DType::f32)}},
        {{{2, 40}, DType::i32}, {{2, 300}}});
  const TensorRef table = scatter({10, 2, 3, 2});
  const TensorRef indices = whole({25}, 8, DType::i64);
  check("PutClaimedRows", {.op = Op::put, .inputs = {table, scatter({25, 2, 3, 2}), indices}},
        {{{10, 2, 3, 2}}}, 0, 3);
  check("PutClaimedRows", {Op::put, Direction::backward, {}, 0, {table, indices}},
        {{{10, 2, 3, 2}}});
  const Extents lines = {2, 2, 1, 700};
  check("WideLogSoftmax", {.op = Op::log_softmax, .inputs = {scatter(lines)}}, {{lines}}, 1e-5);
  check("WideLogSoftmax",
        {Op::log_softmax, Direction::backward, {}, 0, {scatter(lines), scatter(lines)}}, {{lines}},
        1e-4);
}

TEST_P(FastPath, AttendsAcrossTilesOfTokensAndOfFeatures) {
  for (const auto& [queries, keys, features] : {std::tuple{1, 1, 1}, {64, 64, 64}, {70, 131, 67}}) {
    const Extents by_query = {2, queries, features};
    const Extents by_key = {2, keys, features};
    const TensorRef q = scatter(by_query);
    const TensorRef k = scatter(by_key);
    const TensorRef v = scatter(by_key);
    const Extents padded = {2, queries + 5};
    check("TiledAttend", {.op = Op::attention, .inputs = {q, k, v}}, {{by_query}, {padded}}, 1e-5);

    const TensorRef y = bench.blank(by_query);
    const TensorRef log_sums = bench.blank(padded);
    HostBackend host;
    execute({.op = Op::attention, .inputs = {q, k, v}, .outputs = {y, log_sums}}, host);
    check("TiledAttentionGradient",
          {Op::attention, Direction::backward, {}, 0, {scatter(by_query), q, k, v, y, log_sums}},
          {{by_query}, {by_key}, {by_key}, {{2, queries}}}, 1e-5);
  }
}

TEST_P(FastPath, ConvolvesVoxelsAcrossTilesWithTapsThatCoverNone) {
  for (const auto& [voxels, channels, filters] :
       {std::tuple{1, 1, 1}, {64, 16, 64}, {1030, 19, 67}}) {
    const TensorRef x = scatter({50, channels});
    const TensorRef w = scatter({filters, 4, channels});
    const TensorRef g = scatter({voxels, filters});
    const TensorRef pairs = whole({5, voxels}, 100, DType::i32);
    const std::string kernel = "TiledSparseConvolution";
    check(kernel, {.op = Op::sparse_convolution, .inputs = {x, w, pairs}},
          {{{voxels, filters}}, {{1}, DType::i32}}, 1e-4);
    check(kernel, {Op::sparse_convolution, Direction::backward, {}, 0, {g, w, pairs}},
          {{{50, channels}}}, 1e-3);
    check(kernel, {Op::sparse_convolution, Direction::backward_weights, {}, 0, {g, x, pairs}},
          {{{filters, 4, channels}}}, 1e-3);
  }
}

// A sum's loop grows only until it reaches its bound.
TEST(Census, FindsNoThreadWhoseWorkGrowsWithTheBatch) {
  for (const Workload& workload : catalogue()) {
    const Precision precision =
        supports(workload, Precision::amp) ? Precision::amp : Precision::fp32;
    const Job job = make_job(workload, workload.defaults().values, precision);
    const std::int64_t large = std::min<std::int64_t>(64, largest_batch(job));
    const auto small = kernels_of_step(compile(job, large / 8), 0, 1);
    for (const auto& [name, use] : kernels_of_step(compile(job, large), 0, 1)) {
      // Among more images, the largest is somewhat larger.
      const std::int64_t before = small.contains(name) ? small.at(name).longest_loop : 0;
      EXPECT_LE(use.longest_loop, std::max<std::int64_t>(before * 3 / 2, kTermsPerThread))
          << workload.name << ", " << name;
    }
  }
}

}  // namespace
}  // namespace oombench::test
