#include "harness/app/sweep/cell_sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/clock.hpp"
#include "harness/base/median.hpp"
#include "harness/engine/diagnosis/failure_report.hpp"
#include "harness/engine/diagnosis/limiting_factor.hpp"
#include "harness/engine/diagnosis/remedies.hpp"
#include "harness/engine/search/card_search.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/simulated_search.hpp"
#include "harness/engine/search/smallest_card.hpp"
#include "harness/engine/search/survival.hpp"
#include "harness/engine/search/value_search.hpp"

namespace oombench::app {
namespace {

std::optional<double> median_speed(const engine::Evidence& evidence, std::int64_t batch) {
  std::vector<double> speeds;
  std::vector<double> steady_speeds;
  evidence.for_each_trial([&](const engine::Question& question, const TrialResult& result) {
    const auto& speed = result.readings.samples_per_second;
    if (question.batch != batch || !speed) return;
    (result.steps_computed >= engine::kFirstStepsComputedWhenTimed ? steady_speeds : speeds)
        .push_back(*speed);
  });
  if (!steady_speeds.empty()) return median_of(steady_speeds);
  return speeds.empty() ? std::nullopt : std::optional(median_of(speeds));
}

bool has_users_table(const Job& job) {
  const auto& tables = job.inputs.distributions;
  return std::any_of(tables.begin(), tables.end(),
                     [](const auto& table) { return table.is_users; });
}

class CellSweep {
 public:
  CellSweep(const engine::Cell& cell, const engine::Target& target, engine::TrialRunner& simulator,
            const SweepSettings& settings, std::function<void(std::int64_t)> on_steps)
      : cell_(cell),
        target_(target),
        simulator_(simulator),
        settings_(settings),
        on_steps_(std::move(on_steps)),
        evidence_(placed(cell), *target.runner, on_steps_),
        prediction_(evidence_.sibling(placed(cell), simulator)),
        result_(engine::blank_result(cell)) {}

  CellResult run(Extras extras) && {
    const Stopwatch stopwatch;
    result_.source = target_.provenance.source;
    if (target_.real) result_.timing = {utc_now()};
    try {
      settings_.search.empty() ? search_batches() : search_values();
    } catch (const engine::Unsettled& error) {
      result_.outcome = error.outcome;
      result_.message = error.what();
      result_.safe.clear();
    }
    if (!result_.safe.empty()) note_validation_to_come();
    try {
      if (!result_.safe.empty() && settings_.search.empty()) explain(extras);
    } catch (const engine::Unsettled&) {
      // The cell cannot be simulated. What the card found stands without the explanation.
    }
    if (result_.timing) {
      result_.timing->seconds = stopwatch.seconds();
      result_.timing->card_work = evidence_.card_work();
      if (!result_.safe.empty())
        result_.timing->samples_per_second = median_speed(evidence_, result_.safe.back().batch);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] engine::TrialSpec placed(const engine::Cell& cell) const {
    return target_.place(cell.spec, settings_.headroom_percent);
  }
  engine::Evidence& simulation() { return target_.real ? prediction_ : evidence_; }

  void search_batches() {
    if (target_.real) {
      engine::search_on_card(evidence_, simulator_, settings_, result_);
    } else {
      result_.max_batch = engine::find_max_batch(evidence_);
      result_.safe = engine::find_safe_batches(evidence_, settings_, *result_.max_batch);
    }
    for (SafeBatch& safe : result_.safe) {
      safe.advice = engine::batch_advice(cell_, safe.batch);
      if (auto& limit = safe.limit)
        limit->failure = engine::explain_failure(cell_, target_, engine::spec_of(evidence_, *limit),
                                                 limit->failure);
    }
    const SafeBatch& longest = result_.safe.back();
    if (traits_of(cell_.spec.job->framework).counts_elements_in_int && !longest.limit &&
        longest.batch != settings_.batch)
      result_.notes.push_back(fmt::format("The batch stops here because {}.", kIndexLimit));
  }

  /// The max batch is that of the smallest value found, or else of the cell as it was given.
  void search_values() {
    const std::string& key = settings_.search;
    result_.safe = engine::find_safe_values(cell_, target_, evidence_, settings_);
    const auto found = std::find_if(result_.safe.rbegin(), result_.safe.rend(),
                                    [](const SafeBatch& safe) { return safe.value.has_value(); });
    if (found == result_.safe.rend()) {
      result_.max_batch = engine::find_max_batch(evidence_);
      return;
    }
    const std::int64_t value = found->value.value();
    const engine::Cell largest = engine::with_value(cell_, key, value);
    engine::Evidence evidence = evidence_.sibling(placed(largest));
    result_.max_batch = engine::find_max_batch(evidence);
    found->advice = engine::batch_advice(largest, found->batch);
    if (value == engine::searched_parameter(*cell_.request.workload, key).highest) {
      result_.notes.push_back(fmt::format("{} is the largest value that {} takes.", value, key));
    } else {
      engine::find_limiting_factors(evidence, settings_, {&*found, 1});
    }
  }

  void note_validation_to_come() {
    const ValidationOptions& validation = cell_.spec.job->options.validation;
    if (validation.every <= result_.safe.back().steps || validation.also_at_start) return;
    result_.notes.push_back(
        fmt::format("Its first validation comes after {0} steps, so none ran, and the safe batch "
                    "may not survive one. Give --steps {1}.",
                    with_commas(validation.every), validation.steps_for_two()));
  }

  void explain(Extras extras) {
    if (extras.smallest_card && settings_.batch) {
      // Asking cuDNN about every card would take far longer than the sweep itself.
      engine::TrialSpec spec = placed(cell_);
      if (target_.real && spec.workspace == engine::WorkspaceKind::cudnn)
        spec.workspace = engine::WorkspaceKind::estimate;
      if (spec.allocator.kind != engine::AllocatorKind::async)
        result_.smallest_card =
            engine::smallest_card_for(prediction_.sibling(spec), settings_, *settings_.batch);
    }
    const auto is_limited = [&](const SafeBatch& safe) { return safe.limit.has_value(); };
    engine::find_limiting_factors(
        simulation(), settings_,
        {std::find_if(result_.safe.begin(), result_.safe.end(), is_limited), result_.safe.end()});
    if (extras.studies || has_users_table(*cell_.spec.job))
      engine::weigh_worst_inputs(simulation(), settings_, result_.safe);
    study_limit(extras);
  }

  void study_limit(Extras extras) {
    const SafeBatch& safe = result_.safe.back();
    if (extras.studies)
      result_.survival = engine::survival_near(simulation(), safe, result_.max_batch.value());
    if (!safe.limit || safe.limit->failure.cause == Cause::undetermined) return;

    engine::TrialSpec spec = engine::spec_of(simulation(), *safe.limit);
    spec.keeps_history = true;
    result_.limit_history = simulation().run_aside(spec).history;
    if (!extras.studies) return;

    spec.keeps_history = false;
    spec.steps = safe.steps;
    result_.remedies =
        engine::try_remedies({cell_, target_, spec, safe.steps, safe.batch, settings_, on_steps_},
                             simulation().runner());
  }

  const engine::Cell& cell_;
  const engine::Target& target_;
  engine::TrialRunner& simulator_;
  const SweepSettings& settings_;
  std::function<void(std::int64_t)> on_steps_;
  engine::Evidence evidence_;
  engine::Evidence prediction_;  ///< What simulation says of a real card.
  CellResult result_;
};

}  // namespace

CellResult sweep_cell(const engine::Cell& cell, const engine::Target& target,
                      engine::TrialRunner& simulator, SweepSettings settings, Extras extras,
                      std::function<void(std::int64_t)> on_steps) {
  settings.headroom_percent = headroom_of(settings, cell.settings);
  return CellSweep(cell, target, simulator, settings, std::move(on_steps)).run(extras);
}

}  // namespace oombench::app
