#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

// The changes to a workload's parameters that may cure a failure. Each function takes a value for
// every parameter, and returns one for every parameter.

/// Gradients then outlive each forward pass, as they do while they accumulate.
ParameterValues with_gradients_kept(ParameterValues values);
/// Nothing if the job does not train, has it already, or is of a framework that lacks it.
std::optional<ParameterValues> with_checkpointing(ParameterValues values);
ParameterValues without_validation_gradients(ParameterValues values);
ParameterValues with_validation_batch(const Workload& workload, ParameterValues values,
                                      std::int64_t batch);

struct CappedInput {
  std::int64_t side = 0;
  ParameterValues values;
};
/// Ever smaller bounds on the side of an input. Empty if the workload has no such bound.
std::vector<CappedInput> input_caps(const Workload& workload, ParameterValues values);

/// The size of the job's input, in words.
std::string describe_input(const ParameterValues& values, const Job& job);

}  // namespace oombench::inline workloads
