#include <gmock/gmock.h>

#include "harness/engine/device/simulated_device.hpp"
#include "harness/engine/diagnosis/cause.hpp"
#include "harness/engine/trial/trial.hpp"
#include "harness/engine/workspace/cache.hpp"
#include "harness/engine/workspace/estimate.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/programs.hpp"

namespace oombench::test {
namespace {

using namespace engine;

using ::testing::ElementsAre;

TEST(WorkspaceCache, KeepsAnswersApartByIdentityAndSurvivesDamage) {
  const ScratchFolder folder;
  int asked = 0;
  const auto sizes = [&](const std::string& identity) {
    WorkspaceCache cache(
        identity,
        [&](const ConvolutionProblem& /*problem*/) {
          return std::vector<Bytes>{++asked, 0};
        },
        folder / "cache");
    const auto answer = cache.candidates({.x = {8, 3, 9, 9, 1}, .stride = {2, 2, 1}});
    return std::vector(answer.begin(), answer.end());
  };
  EXPECT_THAT(sizes("one card"), ElementsAre(1, 0));
  EXPECT_THAT(sizes("one card"), ElementsAre(1, 0));
  EXPECT_THAT(sizes("another driver"), ElementsAre(2, 0));
  ASSERT_EQ(shell("truncate -s -3 " + folder / "cache/*").status, 0);
  EXPECT_THAT(sizes("one card"), ElementsAre(3, 0));
  EXPECT_THAT(sizes("one card"), ElementsAre(3, 0));
}

TEST(WorkspaceCache, SeesWhatAnotherProcessAddsLater) {
  const ScratchFolder folder;
  const auto always = [](Bytes bytes) {
    return [bytes](const ConvolutionProblem& /*problem*/) { return std::vector{bytes}; };
  };
  WorkspaceCache one("card", always(1), folder / "cache");
  WorkspaceCache other("card", always(2), folder / "cache");
  for (std::int64_t batch = 1; batch <= 4; ++batch) {
    const Bytes first = (batch % 2 == 0 ? one : other).candidates({.x = {batch}})[0];
    EXPECT_EQ((batch % 2 == 0 ? other : one).candidates({.x = {batch}})[0], first);
  }
}

TEST(WorkspaceCache, ReadsOnlyTheAnswersOfTheBatchesThatItIsAskedAbout) {
  const ScratchFolder folder;
  const auto answers = [&](Bytes fresh) {
    return WorkspaceCache(
        "card", [fresh](auto& /*problem*/) { return std::vector{fresh}; }, folder / "cache");
  };
  for (const std::int64_t batch : {2, 3, 66}) {
    for (const std::int64_t channels : {1, 2}) answers(1).candidates({.x = {batch, channels}});
  }
  WorkspaceCache later = answers(2);
  EXPECT_EQ(later.candidates({.x = {2, 1}})[0], 1);
  std::filesystem::remove_all(folder / "cache");
  EXPECT_EQ(later.candidates({.x = {2, 2}})[0], 1);
  EXPECT_EQ(later.candidates({.x = {3, 1}})[0], 2);
  EXPECT_EQ(later.candidates({.x = {66, 1}})[0], 2);
}

/// A lean first choice, and a hungry engine further down.
class TwoEngines final : public WorkspaceSource {
 public:
  std::span<const Bytes> candidates(const ConvolutionProblem& /*problem*/) override {
    return sizes_;
  }

 private:
  std::array<Bytes, 2> sizes_ = {kMiB, 4 * kGiB};
};

TrialResult with_two_engines(const std::string& search, Bytes capacity) {
  const TrialSpec spec = spec_for("resnet50", 2, {"conv_search=" + search});
  SimulatedDevice device(ideal_card(capacity));
  const auto allocator = make_allocator({}, device, {});
  TwoEngines workspace;
  return run_trial(spec, {device, *allocator, workspace});
}

// The figures are cuDNN 9.19's first choices for an A100.
TEST(EstimatedWorkspace, CopiesOneSliceOfALargeBatchAndNothingForADepthwiseFilter) {
  const auto estimate = [](std::int64_t batch, std::int64_t inputs_to_a_filter) {
    const ConvolutionProblem::Extents tensor = {batch, 64, 224, 224, 1};
    const ConvolutionProblem problem{
        .type = DType::f16, .x = tensor, .w = {64, inputs_to_a_filter, 3, 3, 1}, .y = tensor};
    return static_cast<double>(EstimatedWorkspace(80).candidates(problem).front()) /
           static_cast<double>(2 * problem.bytes_of(tensor));
  };
  EXPECT_NEAR(estimate(400, 64), 1, 0.001);
  EXPECT_NEAR(estimate(700, 64), 0.954, 0.001);
  EXPECT_NEAR(estimate(1776, 64), 0.376, 0.001);
  EXPECT_EQ(estimate(400, 1), 0);
}

// cuDNN 9.19 makes these choices together for Mask R-CNN on a B200, and real PyTorch then runs out
// of memory at batch 139.
TEST(EstimatedWorkspace, ManyBlackwellDrawsHaveItsUnusualEnginesTogether) {
  int draws_that_agree = 0;
  for (int draw = 0; draw < 100; ++draw) {
    EstimatedWorkspace estimate(100, EstimatedWorkspace::kFirstBlackwellDraw + draw);
    const auto wants = [&](std::int64_t inputs, std::int64_t outputs, std::int64_t height,
                           std::int64_t width, Bytes recorded) {
      const ConvolutionProblem problem{.type = DType::f16,
                                       .x = {139, inputs, height, width, 1},
                                       .w = {outputs, inputs, 1, 1, 1},
                                       .y = {139, outputs, height, width, 1},
                                       .stride = all_axes(1)};
      return std::abs(estimate.candidates(problem).front() - recorded) < kMiB;
    };
    if (wants(256, 64, 200, 336, 10'666'049'552) && wants(256, 3, 200, 336, 8'666'116'112) &&
        wants(1024, 256, 50, 84, 2'092'420'543))
      ++draws_that_agree;
  }
  EXPECT_GT(draws_that_agree, 30);
}

TEST(Benchmarking, TakesTheHungriestEnginesBufferOnlyIfItIsThere) {
  EXPECT_LT(with_two_engines("heuristic", 8 * kGiB).peak_allocated_bytes, kGiB);
  EXPECT_GT(with_two_engines("benchmark", 8 * kGiB).peak_allocated_bytes, 4 * kGiB);
  EXPECT_EQ(with_two_engines("benchmark", kGiB).outcome, Outcome::ok);
}

}  // namespace
}  // namespace oombench::test
