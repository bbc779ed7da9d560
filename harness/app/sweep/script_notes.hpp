#pragma once

#include "harness/app/sweep/recorded_script.hpp"

namespace oombench::app {

/// What to know before trusting a script's result at that batch: a leak, and what its recording may
/// have missed. `spec` is the recording's, on its card.
Names script_notes(const pytorch::Execution& recorded, const engine::TrialSpec& spec,
                   bool is_virtual);

}  // namespace oombench::app
