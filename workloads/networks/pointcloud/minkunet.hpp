#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload minkunet();

}  // namespace oombench::inline workloads
