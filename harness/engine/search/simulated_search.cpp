#include "harness/engine/search/simulated_search.hpp"

#include "harness/engine/search/max_batch.hpp"

namespace oombench::engine {

// Short trials rule batches out cheaply, so the lengths are taken as they rise.
std::vector<SafeBatch> SimulatedSearch::run(std::int64_t max_batch) {
  const std::int64_t highest = std::min(max_batch, settings.batch.value_or(max_batch));
  std::vector<SafeBatch> results;
  for (const std::int64_t steps : settings.steps)
    results.push_back({.steps = steps, .batch = highest});
  return finish(std::move(results));
}

std::optional<SafeBatch> SimulatedSearch::confirm(std::int64_t batch, std::int64_t steps,
                                                  std::int64_t earlier_attempts) {
  SafeBatch safe{.steps = steps,
                 .batch = batch,
                 .search_seeds = search_seeds_for(steps),
                 .attempt = earlier_attempts};
  Seeds seeds = search_seeds(steps);
  if (is_refuted(safe) || !passes(safe, seeds)) return std::nullopt;
  count_work(safe);
  return safe;
}

bool SimulatedSearch::is_candidate(std::int64_t batch, std::int64_t steps) {
  const SafeBatch safe{.steps = steps, .batch = batch};
  Seeds seeds = search_seeds(steps);
  return survives_worst_inputs(safe) && survives_search_seeds(safe, seeds) &&
         survives_perturbations(safe) && survives_other_engines(safe);
}

bool SimulatedSearch::is_safe(std::int64_t batch, std::int64_t steps,
                              std::int64_t whole_run_steps) {
  SafeBatch safe{.steps = steps, .batch = batch};
  Seeds seeds = search_seeds(steps);
  return !is_ruled_out_by_engines(safe) &&
         survives_worst_inputs({.steps = whole_run_steps, .batch = batch}) &&
         survives_seeds_and_perturbations(safe, seeds) && neighbours_survive(safe, seeds) &&
         survives_other_engines(safe);
}

// Other engines seldom kill a batch that survives all else, so they come last until they have.
bool SimulatedSearch::is_ruled_out_by_engines(const SafeBatch& safe) {
  return perturbations.have_other_engines_failed() && !survives_other_engines(safe);
}

// With fixed shapes every seed is the same run, so none is needed to confirm it.
bool SimulatedSearch::survives_seeds_and_perturbations(SafeBatch& safe, Seeds& seeds) {
  return survives_search_seeds(safe, seeds) && survives_perturbations(safe) &&
         (!varies || survives_confirming_seeds(safe));
}

// Smaller batches are tried late: they cost the most, and are unlikely to fail.
bool SimulatedSearch::passes(SafeBatch& safe, Seeds& seeds) {
  if (is_ruled_out_by_engines(safe) || !survives_worst_inputs(safe) ||
      !survives_seeds_and_perturbations(safe, seeds))
    return false;
  if (varies) return neighbours_survive(safe, seeds) && survives_other_engines(safe);

  if (!smaller_batches_.all_survive(safe.batch, safe.steps) || !survives_other_engines(safe))
    return false;
  safe.attempt = 1;
  safe.risk_bound = 0;
  safe.smaller_batch_stride = SmallerBatches::stride_for(safe.batch);
  safe.any_length = smaller_batches_.all_repeat(safe.batch) &&
                    perturbations.all_repeat(safe.batch) &&
                    evidence.result_of({.batch = safe.batch, .withheld = true}).any_length;
  return true;
}

std::vector<SafeBatch> find_safe_batches(Evidence& evidence, const SweepSettings& settings,
                                         std::int64_t max_batch) {
  return SimulatedSearch(evidence, settings).run(max_batch);
}

void weigh_worst_inputs(const Evidence& simulation, SweepSettings settings,
                        std::vector<SafeBatch>& results) {
  for (SafeBatch& safe : results) {
    if (!safe.limit) continue;
    const auto planted = spec_of(simulation, *safe.limit).planted;
    TrialSpec spec = simulation.spec_of({.withheld = true});
    spec.job = planted ? without_input(*spec.job, *planted) : nullptr;
    if (!spec.job) continue;
    Evidence reduced = simulation.sibling(spec);
    safe.batch_without_worst_input = safe.batch;
    if (Perturbations(reduced).try_worst_inputs(safe.limit->batch, safe.steps)) continue;
    settings.steps = {safe.steps};
    settings.batch.reset();
    safe.batch_without_worst_input = std::max(
        safe.batch, find_safe_batches(reduced, settings, find_max_batch(reduced)).front().batch);
  }
}

}  // namespace oombench::engine
