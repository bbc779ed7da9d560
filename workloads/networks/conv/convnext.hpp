#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload convnext_tiny();

}  // namespace oombench::inline workloads
