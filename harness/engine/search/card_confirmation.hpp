#pragma once

#include "harness/engine/search/search.hpp"

namespace oombench::engine {

/// Where a card's search for one length starts, downwards.
struct Candidate {
  struct Simulated {
    SafeBatch safe;
    std::int64_t hardest_seed = 0;
    bool is_optimistic = false;  ///< Its max batch was a little above the card's.
  };

  std::int64_t batch = 0;
  /// Set if this batch is safe in a simulation that has so far agreed with the card.
  std::optional<Simulated> simulated{};
  /// What ruled out the batch above the simulated one, if only a simulation can bring it about.
  std::optional<Limit> perturbed_failure{};
};

/// The safe batches of a real card, from a candidate for each length. Throws Unsettled.
std::vector<SafeBatch> confirm_on_card(Evidence& card, const Evidence& simulation,
                                       const SweepSettings& settings,
                                       const std::vector<Candidate>& candidates);

}  // namespace oombench::engine
