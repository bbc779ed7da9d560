#pragma once

#include "harness/engine/search/search.hpp"
#include "harness/engine/search/smaller_batches.hpp"

namespace oombench::engine {

/// The search where a trial always gives the same result. Every function throws Unsettled.
class SimulatedSearch final : public Search {
 public:
  SimulatedSearch(Evidence& simulation, const SweepSettings& wanted,
                  std::int64_t first_confirming_seed = kFirstConfirmingSeed)
      : Search(simulation, simulation, wanted, first_confirming_seed),
        smaller_batches_(simulation) {}

  std::vector<SafeBatch> run(std::int64_t max_batch);

  /// The evidence for this very batch, if it passes every test.
  std::optional<SafeBatch> confirm(std::int64_t batch, std::int64_t steps,
                                   std::int64_t earlier_attempts = 0);
  /// The tests that come before the confirming seeds.
  bool is_candidate(std::int64_t batch, std::int64_t steps);
  /// It meets the worst input of the whole run. Of the smaller batches, only the nearest are tried.
  bool is_safe(std::int64_t batch, std::int64_t steps, std::int64_t whole_run_steps);

 private:
  bool is_ruled_out_by_engines(const SafeBatch& safe);
  bool survives_seeds_and_perturbations(SafeBatch& safe, Seeds& seeds);
  bool passes(SafeBatch& safe, Seeds& seeds) override;

  SmallerBatches smaller_batches_;
};

/// The safe batch for each of the settings' lengths, none above `max_batch` or the batch that they
/// ask about. A limit's failure comes without its cause. Throws Unsettled.
std::vector<SafeBatch> find_safe_batches(Evidence& evidence, const SweepSettings& settings,
                                         std::int64_t max_batch);

/// Sets `batch_without_worst_input` wherever a planted input is the limit.
void weigh_worst_inputs(const Evidence& simulation, SweepSettings settings,
                        std::vector<SafeBatch>& results);

}  // namespace oombench::engine
