#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload unet3d();

}  // namespace oombench::inline workloads
