#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/documents/trial.hpp"
#include "harness/trial/spec.hpp"
#include "workloads/definition/workload.hpp"

namespace oombench::test {

DeviceSetup ideal_card(Bytes capacity = 80 * kGiB);

/// Three steps of a catalogue workload or a model file on a roomy ideal card, with no workspace.
TrialSpec spec_for(const std::string& workload, std::int64_t batch,
                   const std::vector<std::string>& parameters = {},
                   const std::string& precision = "fp32");

/// The same for a network of the test's own, which returns its loss or its prediction.
TrialSpec spec_for(const std::function<Tensor(Builder&, Inputs&)>& network,
                   const JobOptions& options = {});

/// Sets of parameters that between them take a workload down each path of its framework.
std::vector<std::vector<std::string>> variants_of(const Workload& workload);

Bytes peak_requested(const TrialSpec& spec);

/// The trial's failure, with its cause. Throws if it survives.
Failure diagnosed_failure(const TrialSpec& spec);

}  // namespace oombench::test
