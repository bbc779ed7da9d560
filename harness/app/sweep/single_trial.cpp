#include "harness/app/sweep/single_trial.hpp"

#include "harness/base/clock.hpp"
#include "harness/engine/diagnosis/failure_report.hpp"
#include "harness/engine/diagnosis/growth.hpp"
#include "harness/engine/diagnosis/remedies.hpp"
#include "harness/engine/search/min_capacity.hpp"
#include "harness/engine/search/search.hpp"
#include "harness/engine/search/settings.hpp"
#include "harness/gpu/host/discovery.hpp"

namespace oombench::app {
namespace {

/// Remedies are run well past the failure, but a run that died at once does not cost a long wait.
Remedies remedies_for(const engine::Cell& cell, const engine::Target& target,
                      engine::TrialSpec spec, const Failure& failure) {
  const std::int64_t whole_run_steps = spec.steps;
  const JobOptions& options = spec.job->options;
  if (input_varies(*spec.job) || options.extras.pile_up()) {
    spec.steps = std::min(spec.steps, std::max<std::int64_t>({10 * (failure.step + 1), 1000,
                                                              options.validation.steps_for_two()}));
  }
  engine::SimulatedRunner simulator(target.jobs);
  return engine::try_remedies({cell, target, spec, whole_run_steps, spec.batch - 1}, simulator);
}

TrialDocument run_placed(const engine::Cell& cell, engine::TrialSpec spec, bool with_remedies,
                         const engine::Target& target, const engine::StepObserver& observer) {
  spec.keeps_history = true;
  TrialDocument document{
      target.provenance, cell.settings, target.runner->run(spec, observer), spec.batch,
      spec.steps,        spec.seed,     spec.device.headroom_percent};
  if (spec.steps == engine::kMostSteps && spec.duration_seconds)
    document.steps = document.steps_completed;
  if (auto& failure = document.failure) {
    failure = engine::explain_failure(cell, target, spec, *failure);
    if (with_remedies && failure->cause != Cause::undetermined)
      document.remedies = remedies_for(cell, target, spec, *failure);
  } else if (document.outcome == Outcome::ok) {
    document.growth = engine::forecast_growth(spec, document);
  }
  return document;
}

TrialDocument run_in_least_memory(const engine::Cell& cell, const engine::TrialSpec& spec,
                                  const engine::Target& target) {
  engine::SimulatedRunner simulator(target.jobs);
  const MinCapacity least = engine::find_min_capacity(spec, simulator);
  const engine::Target sized =
      target.simulated_with(least.usable_bytes ? least.usable_bytes : target.setup.capacity_bytes);
  TrialDocument document =
      run_placed(cell, sized.place(spec, spec.device.headroom_percent), false, sized, {});
  document.min_capacity = least;
  return document;
}

}  // namespace

engine::TrialSpec spec_of(const engine::Cell& cell, const TrialRequest& request,
                          const engine::Target& target) {
  engine::TrialSpec spec = target.place(target.adopt(cell).spec, request.headroom_percent);
  spec.batch = request.batch;
  spec.steps = request.steps;
  spec.seed = request.seed;
  spec.duration_seconds = request.duration_seconds;
  spec.lasting_blocks = request.lasting_blocks;
  spec.workspace_draw = request.workspace_draw;
  spec.planted = request.planted;
  return spec;
}

TrialDocument invalid_trial(const engine::InvalidCell& error, std::int64_t batch) {
  TrialDocument document{gpu::open_target(gpu::simulated_card("ideal"), 1).provenance,
                         error.settings,
                         {Outcome::invalid, error.what()},
                         batch};
  document.timing = {utc_now()};
  return document;
}

TrialDocument run_single_trial(const engine::Cell& cell, const TrialRequest& request,
                               const engine::Target& target, const engine::StepObserver& observer) {
  const Stopwatch stopwatch;
  const std::string started_at = utc_now();
  const engine::TrialSpec spec = spec_of(cell, request, target);
  if (spec.duration_seconds && !target.real)
    throw Inconclusive("--duration is a burn-in, and needs a real card");
  if (spec.duration_seconds && spec.compute != engine::Compute::all)
    throw UsageError("--duration is a burn-in, and needs --compute all");

  TrialDocument document =
      request.finds_min_capacity
          ? run_in_least_memory(target.adopt(cell), spec, target)
          : run_placed(target.adopt(cell), spec, request.tries_remedies, target, observer);
  document.timing = {started_at, stopwatch.seconds(), document.readings.samples_per_second};
  if (document.ran_on_a_card()) document.timing.card_work = document.readings.work;
  return document;
}

}  // namespace oombench::app
