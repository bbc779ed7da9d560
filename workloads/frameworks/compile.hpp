#pragma once

#include "workloads/frameworks/traits.hpp"

namespace oombench::inline workloads {

/// `values` has one for each of the workload's parameters. Throws InvalidNetwork.
Job make_job(const Workload& workload, const ParameterValues& values, Precision precision);

/// Bounds the host memory that a trial needs, and keeps to what the framework can index.
std::int64_t largest_batch(const Job& job);

/// `batch` must be from 1 to `largest_batch(job)`.
Program compile(const Job& job, std::int64_t batch);

inline bool input_varies(const Job& job) { return compile(job, 1).varies(); }

}  // namespace oombench::inline workloads
