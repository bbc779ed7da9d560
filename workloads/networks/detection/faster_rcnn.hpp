#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload faster_rcnn();

}  // namespace oombench::inline workloads
