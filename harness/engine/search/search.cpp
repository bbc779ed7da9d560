#include "harness/engine/search/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/engine/search/max_batch.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {
namespace {

std::int64_t neighbour_seed_count(std::int64_t search_seeds) { return (search_seeds + 3) / 4; }

std::vector<Question> on_seeds(std::int64_t batch, std::int64_t steps,
                               const std::vector<std::int64_t>& seeds, bool withheld) {
  std::vector<Question> questions;
  questions.reserve(seeds.size());
  for (const std::int64_t seed : seeds) questions.push_back({batch, seed, steps, withheld});
  return questions;
}

}  // namespace

Search::Search(Evidence& its_evidence, const Evidence& simulation,
               const SweepSettings& its_settings, std::int64_t first_confirming_seed)
    : evidence(its_evidence),
      settings(its_settings),
      varies(input_varies(*evidence.spec_of({}).job)),
      perturbations(simulation),
      ranks_(varies ? evidence.spec_of({}).job->options.ranks : 1),
      largest_size_seed_(seed_of_largest_size(*evidence.spec_of({}).job)),
      next_confirming_seed_(first_confirming_seed) {}

std::vector<SafeBatch> Search::finish(std::vector<SafeBatch> results) {
  // A long trial can fail early, and so refute what was settled for a shorter length.
  for (bool changed = true; changed;) {
    changed = false;
    std::int64_t ceiling = results.front().batch;
    for (SafeBatch& safe : results) {
      if (safe.search_seeds == 0 || safe.batch > ceiling || is_refuted(safe) ||
          perturbations.known_failure(safe.batch, safe.steps)) {
        safe.batch = std::min(safe.batch, ceiling);
        settle(safe);
        changed = true;
      }
      ceiling = safe.batch;
    }
  }
  for (SafeBatch& safe : results) {
    if (safe.batch != settings.batch) safe.limit = limit_above(safe);
    count_work(safe);
  }
  return results;
}

bool Search::is_refuted(const SafeBatch& safe) const {
  return evidence.lowest_failing_batch(safe.steps).value_or(safe.batch + 1) <= safe.batch ||
         evidence.known_failure(safe.batch, safe.steps);
}

std::int64_t Search::search_seeds_for(std::int64_t steps) const {
  return varies ? search_seed_count(settings, steps) : 1;
}

Search::Seeds Search::search_seeds(std::int64_t steps) const {
  Seeds seeds(search_seeds_for(steps));
  std::iota(seeds.begin(), seeds.end(), 0);
  if (largest_size_seed_ >= std::ssize(seeds)) seeds.push_back(largest_size_seed_);
  return seeds;
}

void Search::settle(SafeBatch& safe) {
  // Seeds that were not run on the card do not count against the attempts that are.
  if (std::exchange(safe.seeds_simulated, false)) safe.attempt = 0;
  safe.search_seeds = search_seeds_for(safe.steps);
  Seeds seeds = search_seeds(safe.steps);
  skip_hopeless_batches(safe);

  for (; safe.batch > 0; safe.batch = next_batch_below(safe.batch)) {
    if (is_refuted(safe)) continue;
    for (const std::int64_t failed : failed_confirming_seeds) {
      if (std::count(seeds.begin(), seeds.end(), failed) == 0) seeds.insert(seeds.begin(), failed);
    }
    if (passes(safe, seeds)) return;
  }
  safe = {.steps = safe.steps, .search_seeds = safe.search_seeds};
}

// The headroom, a leak or a validation pass can rule out many of the batches that start. The search
// goes on from the first of those, whose failure is then on record.
void Search::skip_hopeless_batches(SafeBatch& safe) const {
  const TrialSpec spec = evidence.spec_of({.batch = 1, .steps = safe.steps, .withheld = true});
  if (spec.shortcuts && !varies) safe.batch = std::min(safe.batch, largest_batch_to_try(spec) + 1);
}

bool Search::survives_search_seeds(const SafeBatch& safe, Seeds& seeds) {
  const auto failed = evidence.first_failing(on_seeds(safe.batch, safe.steps, seeds, true));
  if (!failed) return true;
  // The seed that killed this batch is the likeliest to kill the next, so it goes first.
  const auto position = std::find(seeds.begin(), seeds.end(), failed->seed);
  std::rotate(seeds.begin(), position, position + 1);
  return false;
}

bool Search::survives_worst_inputs(const SafeBatch& safe) {
  return passes_unless(perturbations.try_worst_inputs(safe.batch, safe.steps), safe.steps);
}

bool Search::survives_perturbations(const SafeBatch& safe) {
  return passes_unless(perturbations.try_circumstances(safe.batch, safe.steps), safe.steps) &&
         passes_unless(perturbations.known_failure(safe.batch, safe.steps), safe.steps);
}

bool Search::survives_other_engines(const SafeBatch& safe) {
  return passes_unless(perturbations.try_other_engines(safe.batch, safe.steps), safe.steps);
}

void Search::note_failure(const std::optional<Limit>& failure, std::int64_t steps) {
  if (failure) perturbed_failures_.emplace(std::pair(failure->batch, steps), *failure);
}

bool Search::passes_unless(const std::optional<Limit>& failure, std::int64_t steps) {
  note_failure(failure, steps);
  return !failure;
}

bool Search::neighbours_survive(const SafeBatch& safe, const Seeds& seeds) {
  std::vector<std::int64_t> hardest = evidence.by_peak(safe.batch, seeds);
  hardest.resize(neighbour_seed_count(std::ssize(seeds)));
  std::vector<Question> questions;
  const std::int64_t lowest = safe.batch - kNeighboursChecked;
  for (std::int64_t batch = std::max<std::int64_t>(lowest, 1); batch <= safe.batch; ++batch) {
    const auto more = on_seeds(batch, safe.steps, hardest, false);
    questions.insert(questions.end(), more.begin(), more.end());
  }
  return !evidence.first_failing(questions);
}

bool Search::survives_confirming_seeds(SafeBatch& safe) {
  ++safe.attempt;
  // Seeds that confirmed this batch for a longer run serve again, at the level that they did.
  Draw& draw = draws_[safe.batch];
  if (draw.steps < safe.steps) draw = {.steps = safe.steps, .attempt = safe.attempt};
  safe.attempt = std::max(safe.attempt, draw.attempt);
  std::vector<std::int64_t>& seeds = draw.seeds;
  const std::int64_t wanted = confirming_seed_count(settings, safe.steps, safe.attempt, ranks_);
  if (wanted > kMostConfirmingSeeds) {
    throw Unsettled(Outcome::unsupported,
                    fmt::format("that risk takes {} seeds, and the most is {}", with_commas(wanted),
                                with_commas(kMostConfirmingSeeds)));
  }
  while (std::ssize(seeds) < wanted) seeds.push_back(next_confirming_seed_++);
  safe.confirming_seeds = std::ssize(seeds);
  safe.risk_bound = risk_bound(safe.confirming_seeds, safe.attempt, ranks_);
  const auto failed = evidence.first_failing(on_seeds(safe.batch, safe.steps, seeds, true));
  if (failed && varies) failed_confirming_seeds.push_back(failed->seed);
  return !failed;
}

void Search::count_work(SafeBatch& safe) const {
  std::optional<std::int64_t> computed;
  evidence.for_each_trial([&](const Question& question, const TrialResult& result) {
    if (question.batch != safe.batch || result.failure) return;
    safe.workspace_fallbacks = std::max(safe.workspace_fallbacks, result.workspace_fallbacks);
    // A trial whose state came round again has met the peak of every longer run.
    if (question.steps < safe.steps && !result.any_length) return;
    safe.peak_allocated_bytes = std::max(safe.peak_allocated_bytes, result.peak_allocated_bytes);
    // Of a longer trial, only the steps that are always computed are known to fall in this
    // length.
    const std::int64_t within =
        question.steps == safe.steps
            ? result.steps_computed
            : std::min(
                  {result.steps_computed, safe.steps,
                   result.steps_computed == question.steps ? safe.steps : kFirstStepsComputed});
    computed = std::min(computed.value_or(within), within);
  });
  safe.steps_computed = computed.value_or(0);
}

std::optional<Limit> Search::limit_above(const SafeBatch& safe) {
  const auto as_limit = [&](const std::pair<Question, Failure>& known) {
    const TrialSpec spec = evidence.spec_of(known.first);
    return Limit{spec.batch, spec.seed, spec.device.headroom_percent, known.second,
                 evidence.result_of(known.first).message};
  };
  const std::int64_t next = safe.batch + 1;
  if (next > largest_batch(*evidence.spec_of({}).job)) return std::nullopt;
  for (std::int64_t batch = next; batch < next + batch_stride_at(next); ++batch) {
    if (const auto known = evidence.known_failure(batch, safe.steps)) return as_limit(*known);
    const auto perturbed = perturbed_failures_.lower_bound({batch, 0});
    if (perturbed != perturbed_failures_.upper_bound({batch, safe.steps})) return perturbed->second;
  }
  // Only the batch above the max batch can have been ruled out without a trial.
  evidence.first_failing({short_probe(next)});
  const auto known = evidence.known_failure(next, short_probe(next).steps);
  return known ? std::optional(as_limit(*known)) : std::nullopt;
}

std::int64_t trials_if_first_candidate_holds(const SweepSettings& settings, std::int64_t steps,
                                             std::int64_t ranks) {
  const std::int64_t seeds = search_seed_count(settings, steps);
  return seeds + (kNeighboursChecked + 1) * neighbour_seed_count(seeds) +
         confirming_seed_count(settings, steps, 1, ranks);
}

std::int64_t steps_for_a_change(const Job& job, std::int64_t steps) {
  if (!input_varies(job)) return steps;
  return std::min(steps, std::max(kStepsForAChange, job.options.validation.steps_for_two()));
}

}  // namespace oombench::engine
