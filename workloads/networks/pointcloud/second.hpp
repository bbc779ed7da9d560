#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload second();

}  // namespace oombench::inline workloads
