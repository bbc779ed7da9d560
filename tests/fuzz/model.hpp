#pragma once

#include <functional>

#include "workloads/definition/workload.hpp"
#include "workloads/graph/errors.hpp"

namespace oombench::test {

/// Reads a model and compiles it. To be refused as invalid is the only way in which that may fail.
inline void read_and_compile(const std::function<Workload()>& read) {
  try {
    const Workload workload = read();
    compile(workload.make_job(workload.defaults(), Precision::fp32), 1);
  } catch (const InvalidNetwork&) {
  }
}

}  // namespace oombench::test
