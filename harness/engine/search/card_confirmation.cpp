#include "harness/engine/search/card_confirmation.hpp"

namespace oombench::engine {
namespace {

/// The simulation's confirming seeds helped to choose the candidates, so the card has its own.
constexpr std::int64_t kFirstConfirmingSeedOnCard = 1'000'000'000;

class CardSearch final : public Search {
 public:
  CardSearch(Evidence& card, const Evidence& simulation, const SweepSettings& wanted)
      : Search(card, simulation, wanted, kFirstConfirmingSeedOnCard) {}

  // Starting a trial costs more than lengthening it, so the longest runs go first. Their trials
  // settle the shorter ones.
  std::vector<SafeBatch> run(const std::vector<Candidate>& candidates) {
    std::vector<SafeBatch> results(candidates.size());
    for (std::size_t i = results.size(); i-- > 0;) {
      SafeBatch& safe = results[i];
      safe = {.steps = settings.steps.at(i), .batch = candidates[i].batch};
      note_failure(candidates[i].perturbed_failure, safe.steps);
      if (const auto& simulated = candidates[i].simulated) {
        if (!is_refuted(safe) && agrees_with(*simulated, safe)) continue;
        --safe.batch;
      }
      settle(safe);
    }
    return finish(std::move(results));
  }

 private:
  bool passes(SafeBatch& safe, Seeds& seeds) override {
    return survives_worst_inputs(safe) && survives_perturbations(safe) &&
           survives_other_engines(safe) && survives_search_seeds(safe, seeds) &&
           survives_confirming_seeds(safe) && neighbours_survive(safe, seeds);
  }

  /// Repeats the seed that came closest to failing in simulation. That trial gets the whole card,
  /// because the pool then grows until the libraries have no memory left for themselves, which no
  /// simulation shows. The simulation's confirming seeds stand for the card's, unless the user has
  /// asked for a number of seeds or for a risk.
  bool agrees_with(const Candidate::Simulated& simulated, SafeBatch& safe) {
    const auto with_headroom = [&](std::int64_t seed) {
      return Question{.batch = safe.batch, .seed = seed, .steps = safe.steps, .withheld = true};
    };
    std::vector<Question> questions = {{.batch = safe.batch,
                                        .seed = simulated.hardest_seed,
                                        .steps = safe.steps,
                                        .timed = safe.steps == settings.steps.back()}};
    if (simulated.is_optimistic) questions.push_back(with_headroom(simulated.hardest_seed));
    for (const std::int64_t failed : failed_confirming_seeds)
      questions.push_back(with_headroom(failed));
    if (evidence.first_failing(questions)) return false;

    safe.search_seeds = search_seeds_for(safe.steps);
    if (settings.seeds || settings.risk_percent) return survives_confirming_seeds(safe);
    safe.seeds_simulated = true;
    safe.confirming_seeds = simulated.safe.confirming_seeds;
    safe.attempt = simulated.safe.attempt;
    safe.risk_bound = simulated.safe.risk_bound;
    return true;
  }
};

}  // namespace

std::vector<SafeBatch> confirm_on_card(Evidence& card, const Evidence& simulation,
                                       const SweepSettings& settings,
                                       const std::vector<Candidate>& candidates) {
  return CardSearch(card, simulation, settings).run(candidates);
}

}  // namespace oombench::engine
