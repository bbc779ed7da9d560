#include "harness/engine/diagnosis/limiting_factor.hpp"

#include <list>

#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/simulated_search.hpp"
#include "harness/engine/trial/demand.hpp"
#include "harness/engine/trial/placed_program.hpp"

namespace oombench::engine {
namespace {

// The batch without a factor is only a guide, so it gets a safe batch's tests on less evidence.
constexpr std::int64_t kVaryingSteps = 500;
constexpr std::int64_t kFixedSteps = 100;
constexpr std::int64_t kSeeds = 4;

/// The cell without one factor.
struct Removal {
  Cause factor;
  const char* change;
  TrialSpec spec;
};

Removal without_fragmentation(TrialSpec spec) {
  if (const auto expandable = with_expandable_segments(spec.allocator)) {
    spec.allocator = *expandable;
    return {Cause::fragmentation, "with expandable segments", spec};
  }
  // The pool's own limit stays, or its removal would pass for that of fragmentation.
  DeviceSetup whole = spec.device;
  whole.headroom_percent = 0;
  if (const auto limit = limit_of(spec.allocator, whole))
    spec.device.capacity_bytes = std::min(whole.usable_bytes(), *limit + whole.co_tenant_bytes);
  spec.allocator = {AllocatorKind::direct};
  return {Cause::fragmentation, "with no pool", spec};
}

/// A framework that can fall back to an engine with no workspace is not limited by it.
bool needs_workspace(const TrialSpec& spec) try {
  const Demand demand = step_demand(*program_of(spec), *make_workspace(spec), 0, 0);
  return demand.with_workspace > demand.tensors;
} catch (const Inconclusive& error) {
  throw Unsettled(Outcome::unsupported, error.what());
}

/// Those that the cell has, in the order of the causes, which decides a tie.
std::vector<Removal> removals_for(const TrialSpec& spec) {
  const JobOptions& options = spec.job->options;
  std::vector<Removal> all;
  if (spec.device.co_tenant_bytes > 0)
    all.emplace_back(Removal{Cause::other_process, "alone on the card", spec})
        .spec.device.co_tenant_bytes = 0;
  const auto& tensors = spec.job->graph.tensors;
  if (options.extras.outside_pool_bytes > 0 || options.is_distributed() ||
      std::any_of(tensors.begin(), tensors.end(), [](const auto& tensor) { return tensor.raw; })) {
    all.push_back(
        {Cause::outside_pool, "with nothing outside the pool", with_job(spec, [](Job& job) {
           job.options.extras.outside_pool_bytes = job.options.nccl_reserve_bytes = 0;
           for (auto& tensor : job.graph.tensors) tensor.raw = false;
         })});
  }
  if (options.validation.every > 0)
    all.push_back({Cause::validation, "without validation", without_validation(spec)});
  if (options.extras.pile_up())
    all.push_back({Cause::leak, "with nothing kept between steps", without_piling_up(spec)});
  if (spec.allocator.kind != AllocatorKind::direct) all.push_back(without_fragmentation(spec));
  if (needs_workspace(spec))
    all.emplace_back(Removal{Cause::workspace, "with no workspace", spec}).spec.workspace =
        WorkspaceKind::none;
  if (input_varies(*spec.job)) {
    all.emplace_back(Removal{Cause::input_spike, "without the largest inputs", spec}).spec.job =
        InputRanking(*spec.job).without_spikes(spec.batch);
  }
  return all;
}

class FactorSearch {
 public:
  FactorSearch(const Evidence& simulation, const SweepSettings& settings, std::int64_t batch)
      : spec_(simulation.spec_of({.batch = std::max<std::int64_t>(batch, 1), .withheld = true})),
        unchanged_({Cause::capacity, "", spec_}, simulation, settings) {
    for (const Removal& removal : removals_for(spec_))
      variants_.emplace_back(removal, simulation, settings);
  }

  void weigh(SafeBatch& safe) {
    // A card is compared with its own simulation, or that one's optimism would pass for a gain.
    const std::int64_t base = std::max(safe.batch, safe.predicted_batch.value_or(0));
    const std::int64_t least_gain = base + base / 20 + 1;
    const std::int64_t steps = steps_to_test(safe.steps);
    find_largest(safe, least_gain, steps);
    // A gain that the unchanged cell shares comes from the shorter test alone.
    if (safe.relief && steps < safe.steps &&
        unchanged_.search.is_safe(safe.relief->batch, steps, safe.steps))
      find_largest(safe, least_gain, safe.steps);
  }

 private:
  /// What piles up does its harm at the end. Fixed shapes have shown all within two validations.
  [[nodiscard]] std::int64_t steps_to_test(std::int64_t steps) const {
    const JobOptions& options = spec_.job->options;
    const std::int64_t enough = input_varies(*spec_.job) ? kVaryingSteps : kFixedSteps;
    return options.extras.pile_up()
               ? steps
               : std::min(steps, std::max(enough, options.validation.steps_for_two()));
  }

  struct Variant {
    Variant(Removal its_removal, const Evidence& simulation, const SweepSettings& settings)
        : removal(std::move(its_removal)),
          evidence(simulation.sibling(removal.spec)),
          search(evidence, settings) {}
    Removal removal;
    Evidence evidence;
    SimulatedSearch search;
    std::int64_t highest = 0;  ///< Above it, the tensors alone overflow.
  };

  /// Goes down through the batches, and stops at the first that is safe without some factor.
  void find_largest(SafeBatch& safe, std::int64_t lowest, std::int64_t steps) {
    std::int64_t batch = 0;
    for (Variant& variant : variants_) {
      variant.removal.spec.steps = safe.steps;
      variant.highest = std::min(ceiling_, largest_batch_to_try(variant.removal.spec));
      batch = std::max(batch, variant.highest);
    }
    for (; batch >= lowest; batch = next_batch_below(batch)) {
      for (Variant& variant : variants_) {
        if (batch > variant.highest || !variant.search.is_safe(batch, steps, safe.steps)) continue;
        safe.limited_by = variant.removal.factor;
        safe.relief = {batch, variant.removal.change};
        ceiling_ = batch;
        return;
      }
    }
    safe.limited_by = Cause::capacity;
    safe.relief.reset();
    ceiling_ = lowest - 1;
  }

  TrialSpec spec_;
  Variant unchanged_;
  std::list<Variant> variants_;
  std::int64_t ceiling_ = kLargestSize;  ///< What failed for a shorter run is not tried again.
};

}  // namespace

void find_limiting_factors(const Evidence& simulation, const SweepSettings& settings,
                           std::span<SafeBatch> results) {
  if (results.empty()) return;
  const SweepSettings lighter{.headroom_percent = settings.headroom_percent, .seeds = kSeeds};
  FactorSearch search(simulation, lighter, results.back().batch);
  for (SafeBatch& safe : results) search.weigh(safe);
}

}  // namespace oombench::engine
