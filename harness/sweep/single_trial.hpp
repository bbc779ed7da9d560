#pragma once

#include "harness/sweep/target.hpp"

namespace oombench {

/// The options of one trial, as typed.
struct TrialChoices {
  std::optional<std::string> batch;
  std::optional<std::string> steps;
  std::string seed = "0";
  std::string headroom = "0%";
  std::optional<std::string> duration;
  bool no_remedies = false;
  bool min_capacity = false;
};

/// The cell's spec, complete but for its card. Throws UsageError.
TrialSpec parse_trial(const Cell& cell, const TrialChoices& choices);

/// The result for a network that no card could run. It was put on none, so it names `sim:ideal`.
TrialDocument invalid_trial(const InvalidCell& error, const TrialChoices& choices);

/// Runs the trial, and adds the cause and remedies of a failure or the growth of a survivor. With
/// `min_capacity`, it is simulated with the least memory that it passes in.
TrialDocument run_single_trial(const Cell& cell, const TrialChoices& choices, const Target& target,
                               const StepObserver& observer = {});

}  // namespace oombench
