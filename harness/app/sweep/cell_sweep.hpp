#pragma once

#include "harness/engine/search/target.hpp"

namespace oombench::app {

/// What is worked out beside the safe batches. None of it changes them.
struct Extras {
  /// Survival curves, and the remedies for the longest run's limit.
  bool studies = true;
  bool smallest_card = false;  ///< For a batch that is asked about.
};

/// Searches one cell. If it cannot be settled, its outcome says so. `on_steps` is told of work
/// done, from any thread. Throws Stopped.
CellResult sweep_cell(const engine::Cell& cell, const engine::Target& target,
                      engine::TrialRunner& simulator, SweepSettings settings, Extras extras,
                      std::function<void(std::int64_t)> on_steps);

}  // namespace oombench::app
