#pragma once

#include "workloads/core/definition/workload.hpp"

namespace oombench::inline workloads {

Workload yolov8();

}  // namespace oombench::inline workloads
