#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload centerpoint();

}  // namespace oombench::inline workloads
