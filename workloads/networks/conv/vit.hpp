#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload vit_b_16();

}  // namespace oombench::inline workloads
