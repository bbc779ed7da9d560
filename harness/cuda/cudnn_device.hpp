#pragma once

#include <string>

#include "harness/cuda/cudnn_descriptor.hpp"
#include "harness/device/card.hpp"

// cuDNN can plan for a card that is only described, in JSON.

namespace oombench {

/// Throws Inconclusive if the library that was loaded is too old.
void require_recent_cudnn();
/// Throws Inconclusive if that library cannot run on a card of this compute capability.
void require_cudnn_that_runs_on(int compute_capability);

/// cuDNN's description of a card that is present.
std::string cudnn_description_of(int device_index);
/// The probed description if the profile has one; otherwise one made from its architecture.
std::string cudnn_description_of(const CardProfile& card);

CudnnDescriptor described_device(const std::string& description);

/// All that cuDNN's plans for a card depend on; the description holds the driver's version.
std::string planning_identity(const std::string& description);

}  // namespace oombench
