#pragma once

#include <map>

#include "harness/engine/search/perturbations.hpp"
#include "harness/engine/search/settings.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {

/// Search seeds count from 0. Confirming seeds count from here, and each is used once.
inline constexpr std::int64_t kFirstConfirmingSeed = 1'000'000;

/// Lowers a batch until it is safe, as docs/safe.md defines that. It knows what simulated and real
/// cards have in common; a subclass says which tests a batch must pass on its kind of card.
class Search {
 public:
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;
  virtual ~Search() = default;

 protected:
  using Seeds = std::vector<std::int64_t>;

  /// `simulation` is `evidence` itself, or for a real card a simulation of it.
  Search(Evidence& evidence, const Evidence& simulation, const SweepSettings& settings,
         std::int64_t first_confirming_seed);

  /// Whether `safe.batch` passes every test. If so, it has filled in the evidence for it.
  virtual bool passes(SafeBatch& safe, Seeds& seeds) = 0;

  /// Lowers the batch until it passes.
  void settle(SafeBatch& safe);
  /// Settles whichever lengths need it, shortest first, and adds their limits and peaks.
  std::vector<SafeBatch> finish(std::vector<SafeBatch> results);
  void count_work(SafeBatch& safe) const;
  /// Keeps a perturbed trial's failure, if there is one, as a limit for runs of `steps` or more.
  void note_failure(const std::optional<Limit>& failure, std::int64_t steps);

  // The tests.
  [[nodiscard]] bool is_refuted(const SafeBatch& safe) const;
  bool survives_search_seeds(const SafeBatch& safe, Seeds& seeds);
  bool survives_confirming_seeds(SafeBatch& safe);
  bool survives_worst_inputs(const SafeBatch& safe);
  bool survives_perturbations(const SafeBatch& safe);
  bool survives_other_engines(const SafeBatch& safe);
  /// This batch and a few below it, on the whole card, with the hardest of the seeds.
  bool neighbours_survive(const SafeBatch& safe, const Seeds& seeds);

  [[nodiscard]] std::int64_t search_seeds_for(std::int64_t steps) const;
  [[nodiscard]] Seeds search_seeds(std::int64_t steps) const;

  Evidence& evidence;
  const SweepSettings& settings;
  const bool varies;
  Perturbations perturbations;
  Seeds failed_confirming_seeds;  ///< They join the search for every smaller batch.

 private:
  struct Draw {
    std::int64_t steps = 0;
    std::int64_t attempt = 0;
    Seeds seeds{};
  };

  void skip_hopeless_batches(SafeBatch& safe) const;
  bool passes_unless(const std::optional<Limit>& failure, std::int64_t steps);
  std::optional<Limit> limit_above(const SafeBatch& safe);

  std::int64_t ranks_;  ///< With fixed shapes all ranks fare alike, and count as one.
  std::int64_t largest_size_seed_;
  std::int64_t next_confirming_seed_;
  /// The perturbed trials that failed, by batch and by the length of run that they stand for.
  std::map<std::pair<std::int64_t, std::int64_t>, Limit> perturbed_failures_;
  std::map<std::int64_t, Draw> draws_;  ///< Confirming seeds, by batch.
};

/// The least that settling one length costs when the input varies.
std::int64_t trials_if_first_candidate_holds(const SweepSettings& settings, std::int64_t steps,
                                             std::int64_t ranks);

/// How much of a run of `steps` a change to the job is tested for. Seeds are the dear part.
std::int64_t steps_for_a_change(const Job& job, std::int64_t steps);

}  // namespace oombench::engine
