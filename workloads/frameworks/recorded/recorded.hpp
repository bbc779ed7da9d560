#pragma once

#include "workloads/core/definition/job.hpp"

namespace oombench::inline workloads {

/// A job that first takes the recorded steps in their order, on seed 0, and then draws from them.
Job recorded_job(std::shared_ptr<const Recording> recording);

/// Whatever grows with the batch is scaled from the batch that was recorded.
Program compile_recorded(const Job& job, std::int64_t batch);

}  // namespace oombench::inline workloads
