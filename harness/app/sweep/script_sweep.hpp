#pragma once

#include "harness/app/sweep/cell_sweep.hpp"
#include "harness/app/sweep/recorded_script.hpp"
#include "harness/app/sweep/single_trial.hpp"

// A user's script is searched in simulation, from its recording. The script itself then runs at the
// batches that were found, and is believed wherever it fails.

namespace oombench::app {

/// Throws as pytorch::execute does.
CellResult sweep_script(const engine::Cell& cell, const engine::Target& target,
                        const SweepSettings& settings, Extras extras);

TrialDocument run_script_trial(RecordedScript& script, const TrialRequest& request,
                               const engine::Target& target);

}  // namespace oombench::app
