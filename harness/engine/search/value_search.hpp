#pragma once

#include "harness/engine/search/evidence.hpp"
#include "harness/engine/search/target.hpp"

namespace oombench::engine {

/// The parameter of that name. Throws UsageError unless the workload has it, as a number.
const Parameter& searched_parameter(const Workload& workload, const std::string& key);

/// `cell` with that parameter set. Throws InvalidCell.
Cell with_value(const Cell& cell, const std::string& key, std::int64_t value);

/// For each length, the largest value of the settings' parameter at which their batch is safe in
/// simulation. It bisects, and so assumes that a larger value never needs less memory. A length
/// with no such value gets the batch 0. A script's value is found to within 1/32. Throws Unsettled.
std::vector<SafeBatch> find_safe_values(const Cell& cell, const Target& target,
                                        const Evidence& simulation, const SweepSettings& settings);

}  // namespace oombench::engine
