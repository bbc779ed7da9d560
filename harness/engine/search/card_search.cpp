#include "harness/engine/search/card_search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/engine/search/card_confirmation.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/simulated_search.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {
namespace {

struct Prediction {
  Evidence evidence;
  std::int64_t max_batch = 0;
  std::vector<SafeBatch> safe{};
};

Prediction predict(const Evidence& card, const TrialSpec& spec, TrialRunner& simulator,
                   const SweepSettings& settings) {
  Prediction prediction{card.sibling(spec, simulator)};
  prediction.max_batch = find_max_batch(prediction.evidence);
  prediction.safe = find_safe_batches(prediction.evidence, settings, prediction.max_batch);
  return prediction;
}

/// The nearest thing to `spec` that can be simulated, if it cannot: a place to start from.
TrialSpec stand_in_for(TrialSpec spec) {
  if (spec.allocator.kind == AllocatorKind::async) spec.allocator = {AllocatorKind::direct};
  if (spec.workspace == WorkspaceKind::cudnn) spec.workspace = WorkspaceKind::estimate;
  return spec;
}

/// `spec` on a card with the usable memory that trials saw, and no more available than they had.
TrialSpec recalibrated(TrialSpec spec, const Evidence& card) {
  Bytes seen = kLargestSize;
  card.for_each_trial([&](const Question& /*question*/, const TrialResult& result) {
    seen = std::min(seen, result.readings.usable_bytes.value_or(seen));
  });
  DeviceSetup& setup = spec.device;
  const bool as_probed =
      std::min(seen, setup.capacity_bytes.value_or(seen)) == setup.usable_bytes();
  if (seen == kLargestSize || seen <= 0 || as_probed) return spec;
  const Bytes withheld = setup.headroom_bytes();
  const Bytes available = withheld == 0 ? seen : std::min(setup.usable_bytes(), seen) - withheld;
  setup.capacity_bytes = std::min(seen, setup.capacity_bytes.value_or(seen));
  const double share = static_cast<double>(available) / static_cast<double>(*setup.capacity_bytes);
  setup.headroom_percent = std::clamp(100 * (1 - share), 0.0, 99.0);
  return spec;
}

/// Only a survivor needs its arithmetic, so a trial that is expected to fail first runs with none.
std::vector<Question> ways_to_ask(const Evidence& card, const Question& question,
                                  bool is_expected_to_fail) {
  if (!is_expected_to_fail || card.spec_of(question).compute != Compute::records) return {question};
  Question cheap = question;
  cheap.allocates_only = true;
  return {cheap, question};
}

bool starts(Evidence& card, std::int64_t batch, std::int64_t predicted) {
  if (batch > largest_batch(*card.spec_of({}).job)) return false;
  return batch <= 0 ||
         !card.first_failing(ways_to_ask(card, short_probe(batch), batch > predicted));
}

/// The predicted batch, raised for as long as the card survives the next one up. A card that
/// survives once does not answer a failed perturbation, so that limit stands. `as_probed` is null
/// if the cell cannot be simulated.
std::int64_t upper_edge(Evidence& card, Evidence* as_probed, const SafeBatch& predicted,
                        std::int64_t max_batch) {
  std::int64_t batch = std::min(predicted.batch, max_batch);
  if (predicted.limit && predicted.limit->variation) return batch;
  for (; batch < max_batch && !card.known_failure(batch + 1, predicted.steps); ++batch) {
    std::vector<Question> questions;
    if (const auto& limit = predicted.limit) {
      const Question fatal{batch + 1, limit->seed, predicted.steps, limit->headroom_percent > 0};
      questions =
          ways_to_ask(card, fatal, as_probed != nullptr && as_probed->first_failing({fatal}));
    }
    for (const bool withheld : {true, false}) {
      for (std::int64_t seed = 0; seed < predicted.search_seeds; ++seed) {
        questions.push_back({batch + 1, seed, predicted.steps, withheld});
      }
    }
    if (card.first_failing(questions)) break;
  }
  return batch;
}

std::int64_t hardest_seed(const Prediction& prediction, const SafeBatch& safe) {
  std::vector<std::int64_t> seeds(safe.search_seeds);
  std::iota(seeds.begin(), seeds.end(), 0);
  return prediction.evidence.by_peak(safe.batch, seeds).front();
}

/// Whether the simulation errs on the safe side, or by less than 1% of the card's memory. Which
/// batch is the last to fit turns on a few MiB, so an exact match cannot be asked for.
bool is_borne_out(const Prediction& guide, std::int64_t max_batch_on_card) {
  if (guide.max_batch <= max_batch_on_card) return true;
  TrialSpec smaller = guide.evidence.spec_of({});
  smaller.device.capacity_bytes = smaller.device.usable_bytes() / 100 * 99;
  Evidence evidence = guide.evidence.sibling(smaller);
  return find_max_batch(evidence) <= max_batch_on_card;
}

std::vector<Disagreement> disagreements(const Evidence& card, Evidence& simulation) {
  std::vector<Disagreement> found;
  card.for_each_trial([&](Question question, const TrialResult& result) {
    question.allocates_only = false;  // To a simulation it is the same trial.
    Disagreement entry{question.batch, question.seed,
                       card.spec_of(question).device.headroom_percent};
    if (result.failure) entry.card_failed_at = result.failure->step;
    if (simulation.first_failing({question}))
      entry.simulation_failed_at = simulation.result_of(question).failure.value().step;
    if (entry.card_failed_at != entry.simulation_failed_at) found.push_back(entry);
  });
  return found;
}

}  // namespace

std::int64_t find_max_batch_on_card(Evidence& card, std::int64_t predicted, const TrialSpec& spec,
                                    TrialRunner& simulator) {
  starts(card, predicted, predicted);
  Evidence corrected = card.sibling(recalibrated(spec, card), simulator);
  return edge_near(find_max_batch(corrected),
                   [&](std::int64_t batch) { return starts(card, batch, predicted); });
}

void search_on_card(Evidence& card, TrialRunner& simulator, const SweepSettings& settings,
                    CellResult& result) {
  TrialSpec spec = card.spec_of({.withheld = true});
  Evidence as_probed = card.sibling(spec, simulator);
  std::int64_t guess = 0;
  try {
    result.predicted_max_batch = guess = find_max_batch(as_probed);
  } catch (const Unsettled&) {
    spec = stand_in_for(spec);
    Evidence stand_in = card.sibling(spec, simulator);
    guess = find_max_batch(stand_in);
  }
  const bool is_simulated = result.predicted_max_batch.has_value();
  result.max_batch = find_max_batch_on_card(card, guess, spec, simulator);

  const Prediction guide = predict(card, recalibrated(spec, card), simulator, settings);
  const bool trusted = is_simulated && is_borne_out(guide, *result.max_batch);
  const std::int64_t highest = std::min(*result.max_batch, settings.batch.value_or(kLargestSize));
  std::vector<Candidate> candidates;
  for (const SafeBatch& safe : guide.safe) {
    Candidate& candidate = candidates.emplace_back(
        Candidate{upper_edge(card, is_simulated ? &as_probed : nullptr, safe, highest)});
    if (safe.limit && safe.limit->variation) candidate.perturbed_failure = safe.limit;
    if (trusted && candidate.batch == safe.batch && candidate.batch > 0)
      candidate.simulated = {safe, hardest_seed(guide, safe), guide.max_batch > *result.max_batch};
  }
  result.safe = confirm_on_card(card, guide.evidence, settings, candidates);

  if (!is_simulated) return;
  for (std::size_t i = 0; i < result.safe.size(); ++i)
    result.safe[i].predicted_batch = guide.safe[i].batch;
  result.disagreements = disagreements(card, as_probed);
}

}  // namespace oombench::engine
