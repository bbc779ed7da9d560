#include "harness/engine/search/search.hpp"
#include "harness/cli/sweep_options.hpp"
#include "harness/engine/search/perturbations.hpp"
#include "harness/engine/search/simulated_search.hpp"

#include <cmath>

#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/settings.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/property.hpp"
#include "tests/support/scripted_runner.hpp"
#include "workloads/core/graph/layers.hpp"

namespace oombench::test {
namespace {

using namespace cli;
using namespace engine;

/// A small network of random widths, on a card that holds a few dozen samples of it.
TrialSpec any_small_cell() {
  const auto network = [](Builder& net, Inputs& /*inputs*/) {
    Tensor x = net.input({Dim::batch(), 3, 96, 96});
    for (auto layer = any_in(2, 5); layer > 0; --layer) {
      const Window window = square(3, static_cast<int>(any_in(1, 2)), 1);
      x = conv_bn_relu(std::to_string(layer), x, any_in(16, 96), window);
    }
    return sum(x);
  };
  TrialSpec spec = spec_for(network);
  spec.workspace = any_in(0, 1) == 0 ? WorkspaceKind::none : WorkspaceKind::estimate;
  spec.device = {find_card("rtx-3090"), any_in(20, 300) * kMiB,
                 static_cast<AddressOrder>(any_in(0, 1))};
  spec.device.headroom_percent = static_cast<double>(5 * any_in(0, 1));
  return spec;
}

TEST(Search, AgreesWithBruteForceHolesIncluded) {
  int cells_with_holes = 0;
  expect_always(30, [&] {
    SimulatedRunner runner(2);
    Evidence evidence(any_small_cell(), runner);
    const std::int64_t max_batch = find_max_batch(evidence);
    const SafeBatch safe = find_safe_batches(evidence, {.steps = {50}}, max_batch).at(0);

    const auto passes = [&](const Question& question) {
      return !simulate(evidence.spec_of(question)).failure;
    };
    std::int64_t largest_that_starts = 0;
    std::set<std::int64_t> safe_alone = {0};
    bool hole_below = false;
    for (std::int64_t batch = 1; batch <= max_batch + 30; ++batch) {
      if (passes(short_probe(batch))) largest_that_starts = batch;
      hole_below = hole_below || !passes({batch, 7, 50, false});
      if (!hole_below && passes({batch, 7, 50, true}) &&
          !Perturbations(evidence).try_circumstances(batch, 50))
        safe_alone.insert(batch);
      if (hole_below && batch == max_batch && passes({batch, 7, 50, false})) ++cells_with_holes;
    }
    RC_ASSERT(max_batch == largest_that_starts);
    // Only other engines can have ruled out a larger one.
    RC_ASSERT(safe_alone.contains(safe.batch));
    RC_ASSERT(!Perturbations(evidence).try_other_engines(safe.batch, 50));
    RC_ASSERT(safe.batch == *safe_alone.rbegin() ||
              Perturbations(evidence).try_other_engines(*safe_alone.rbegin(), 50).has_value());
    RC_ASSERT(simulate(spec_of(evidence, safe.limit.value())).failure.has_value());
    RC_ASSERT(safe.limit->batch == safe.batch + 1);
    if (safe_alone.contains(safe.batch + 1))
      RC_ASSERT(safe.limit->variation.value().workspace_draw >= 10'000);
  });
  EXPECT_GT(cells_with_holes, 0) << "the property must meet a hole to mean anything";
}

std::vector<SafeBatch> search(const ScriptedRunner::Script& fails_at) {
  ScriptedRunner runner(fails_at);
  TrialSpec spec = spec_for("mask-rcnn", 1);
  spec.workspace = WorkspaceKind::estimate;
  spec.device.headroom_percent = 5;
  Evidence evidence(spec, runner);
  return find_safe_batches(evidence, {.steps = {100, 10'000}}, 20);
}

TEST(Search, LetsALateFailureLowerOnlyTheLongerRun) {
  const auto safe = search([](const TrialSpec& t) { return at(100, t.batch > 15 && t.seed == 7); });
  EXPECT_EQ(safe[0].batch, 20);
  EXPECT_EQ(safe[1].batch, 15);
  EXPECT_EQ(safe[1].limit->seed, 7);
}

TEST(Search, StopsBelowAHole) {
  const auto safe = search([](const TrialSpec& t) { return at(5, t.batch == 17); });
  EXPECT_EQ(safe[0].batch, 16);
  EXPECT_EQ(safe[0].limit->batch, 17);
}

TEST(Search, StopsBelowABatchThatFailsOnlyInOtherCircumstances) {
  const auto safe_where = [](const std::function<bool(const TrialSpec&)>& holds) {
    return search([&](const TrialSpec& t) { return at(5, t.batch > 17 && holds(t)); })[0].batch;
  };
  EXPECT_EQ(safe_where([](auto& t) { return t.device.addresses == AddressOrder::reusing; }), 17);
  EXPECT_EQ(safe_where([](auto& t) { return t.planted.has_value(); }), 17);
  EXPECT_EQ(safe_where([](auto& t) { return std::abs(t.device.headroom_percent - 2.5) < 1; }), 17);
}

TEST(Search, TriesTheWholeCardToo) {
  const auto safe = search([](const TrialSpec& t) {
    return at(5, t.batch == 20 && t.seed == 3 && t.device.headroom_percent == 0);
  });
  EXPECT_EQ(safe[0].batch, 19);
}

TEST(Search, TriesAConfirmingSeedThatKilledOnTheBatchesBelow) {
  const auto safe = search(
      [](const TrialSpec& t) { return at(5, t.batch > 12 && t.seed == kFirstConfirmingSeed + 1); });
  EXPECT_EQ(safe[0].batch, 12);
}

TEST(Search, PaysForEachConfirmationThatFails) {
  const auto safe = search(
      [](const TrialSpec& t) { return at(5, t.batch > 18 && t.seed >= kFirstConfirmingSeed); });
  EXPECT_EQ(safe[0].batch, 18);
  EXPECT_EQ(safe[0].attempt, 2);
  EXPECT_NEAR(std::pow(1 - safe[0].risk_bound, 16), 0.05 / 4, 1e-4);
}

TEST(Search, RevisesAShortRunWhenALongOneDiesEarly) {
  const auto safe = search([](const TrialSpec& t) {
    return at(5, t.batch == 20 && t.seed == kFirstConfirmingSeed + 16);
  });
  EXPECT_EQ(safe[0].batch, 19);
  EXPECT_EQ(safe[1].batch, 19);
}

// 19 gets that draw only once it is the candidate for the longer run.
TEST(Search, RevisesAShortRunWhenTheBatchBelowDiesEarlyWithOtherEngines) {
  const auto safe = search([](const TrialSpec& t) {
    if (t.batch == 20) return at(500, t.seed == 7);
    return at(1, t.batch == 19 && t.workspace_draw > 10'000 && t.workspace_draw % 200 == 103);
  });
  EXPECT_EQ(safe[0].batch, 18);
  EXPECT_EQ(safe[0].limit->batch, 19);
}

TEST(Search, ClaimsNothingWhenBatchOneFails) {
  const auto safe = search([](const TrialSpec& /*trial*/) { return 0; });
  EXPECT_EQ(safe[1].batch, 0);
  EXPECT_EQ(safe[1].limit->batch, 1);
}

TEST(Search, NeverReadsAFaultAsTooLargeABatch) {
  EXPECT_THROW(search([](const TrialSpec& t) { return at(-1, t.batch == 20); }), Unsettled);
}

TEST(Settings, BoundTheWholeJobOfSeveralRanks) {
  EXPECT_NEAR(1 - risk_bound(16, 1, 4), std::pow(1 - risk_bound(16, 1), 4), 1e-3);
  EXPECT_EQ(confirming_seed_count(SweepOptions{}.parse(), 100, 1, 4), 64);
  EXPECT_LE(
      risk_bound(confirming_seed_count(SweepOptions{.risk = "5%"}.parse(), 100, 1, 32), 1, 32),
      0.05);
}

TEST(Settings, DrawEnoughSeedsForTheRiskAsked) {
  const SweepSettings full = SweepOptions{.preset = "full"}.parse();
  EXPECT_EQ(full.steps.back(), 1'000'000);
  EXPECT_EQ(confirming_seed_count(full, 100, 1), 72);
  EXPECT_LE(risk_bound(confirming_seed_count(full, 100, 4), 4), 0.05);
}

}  // namespace
}  // namespace oombench::test
