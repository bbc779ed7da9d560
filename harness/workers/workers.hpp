#pragma once

#include <memory>
#include <optional>

#include "harness/workers/libraries.hpp"

// The workers that stand beside this program, one for each major version of CUDA, and which to use.

namespace oombench {

struct Worker {
  std::filesystem::path program;
  Libraries libraries;
  /// What the worker says of the machine. It is asked only where there is a choice; 0 is unknown.
  int driver_cuda_major = 0;
  int cudnn_cuda_major = 0;

  [[nodiscard]] std::unique_ptr<ChildProcess> start() const {
    return std::make_unique<ChildProcess>(program, std::vector<std::string>{}, libraries.variables);
  }
};

/// The first that has its libraries and suits the driver, and the card of that compute capability
/// (86 for 8.6) if one is given. Throws Inconclusive, with what each lacks.
const Worker& choose_worker(const std::vector<Worker>& workers,
                            std::optional<int> compute_capability);

/// Chooses among those beside this program, or takes the one that OOMBENCH_WORKER names. The
/// reference stays valid.
const Worker& worker_for(std::optional<int> compute_capability);

/// Has workers take their libraries from that Python's packages. Only a call before the first
/// `worker_for` counts. Throws UsageError.
void prefer_libraries_of(const std::string& python);

}  // namespace oombench
