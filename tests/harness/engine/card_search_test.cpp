// What a sweep asks of a card. Both the card and its simulation answer from rules.

#include "harness/engine/search/card_search.hpp"

#include <gmock/gmock.h>

#include "harness/engine/search/perturbations.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/scripted_runner.hpp"

namespace oombench::test {
namespace {

using namespace engine;
using testing::ElementsAre;

struct ScriptedSweep {
  ScriptedSweep(const ScriptedRunner::Script& simulated, const ScriptedRunner::Script& on_card,
                Compute compute = Compute::records) {
    ScriptedRunner simulator(simulated);
    ScriptedRunner card(
        [&](const TrialSpec& trial) {
          trials.push_back(trial);
          return on_card(trial);
        },
        1);
    TrialSpec spec = spec_for("mask-rcnn", 1);
    spec.device = {find_card("rtx-3090")};
    spec.device.headroom_percent = 5;
    spec.compute = compute;
    Evidence evidence(spec, card);
    search_on_card(evidence, simulator, {.steps = {100, 1000}}, result);
    limit = spec_of(evidence, result.safe.back().limit.value());
  }

  [[nodiscard]] std::vector<Compute> trials_of(std::int64_t batch) const {
    std::vector<Compute> found;
    for (const TrialSpec& trial : trials) {
      if (trial.batch == batch) found.push_back(trial.compute);
    }
    return found;
  }

  CellResult result;
  std::vector<TrialSpec> trials;
  TrialSpec limit;  ///< What reproduces the longer run's limit.
};

std::optional<std::int64_t> dies_late_above_15(const TrialSpec& trial) {
  return at(500, trial.batch > 15 && trial.batch <= 20 && trial.device.headroom_percent == 5);
}

TEST(CardSearch, ShowsAnExpectedFailureWithNoArithmeticAndSaysSo) {
  const ScriptedSweep sweep(dies_late_above_15, dies_late_above_15);
  EXPECT_EQ(sweep.result.safe[1].batch, 15);
  EXPECT_THAT(sweep.trials_of(16), ElementsAre(Compute::none));
  EXPECT_THAT(sweep.trials_of(15), ElementsAre(Compute::records));
  EXPECT_THAT(sweep.trials_of(21), ElementsAre(Compute::none));
  EXPECT_EQ(sweep.limit.compute, Compute::none);
}

TEST(CardSearch, DoesNotBelieveASurvivalWithNoArithmetic) {
  const ScriptedSweep sweep(dies_late_above_15, [](const TrialSpec& trial) {
    return trial.compute == Compute::none ? std::nullopt : dies_late_above_15(trial);
  });
  EXPECT_EQ(sweep.result.safe[1].batch, 15);
  EXPECT_THAT(sweep.trials_of(16), ElementsAre(Compute::none, Compute::records));
  EXPECT_EQ(sweep.limit.compute, Compute::records);
  EXPECT_THAT(sweep.result.disagreements, testing::IsEmpty());
}

TEST(CardSearch, ComputesEveryTrialIfToldTo) {
  const ScriptedSweep sweep(dies_late_above_15, dies_late_above_15, Compute::all);
  EXPECT_THAT(sweep.trials_of(16), ElementsAre(Compute::all));
}

TEST(CardSearch, TimesOnlyTheLongestRun) {
  const ScriptedSweep sweep(dies_late_above_15, dies_late_above_15);
  std::vector<std::int64_t> timed;
  for (const TrialSpec& trial : sweep.trials) {
    if (trial.first_steps_computed == kFirstStepsComputedWhenTimed) timed.push_back(trial.steps);
  }
  EXPECT_THAT(timed, ElementsAre(1000));
}

TEST(CardSearch, DoesNotTryABatchThatOnlyAPerturbationKills) {
  const auto planted = [](const TrialSpec& trial) {
    return at(5, trial.batch > 15 && trial.planted);
  };
  const ScriptedSweep sweep(planted, planted);
  EXPECT_EQ(sweep.result.safe[1].batch, 15);
  EXPECT_THAT(sweep.trials_of(16), testing::IsEmpty());
  EXPECT_TRUE(sweep.limit.planted.has_value());
}

}  // namespace
}  // namespace oombench::test
