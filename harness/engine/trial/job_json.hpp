#pragma once

#include <nlohmann/json_fwd.hpp>

#include "workloads/core/definition/job.hpp"

namespace oombench::engine {

/// The one JSON form of a job. It is sent to the worker, and its digest is a cell's `definition`.
nlohmann::json job_to_json(const Job& job);
Job job_from_json(const nlohmann::json& json);

/// Changes only when the job does. Operators go by the numbers of their traits, and a field that is
/// added is written only when it is set, as job_json.cpp does beside `NodeAsReleased`.
std::string definition_of(const Job& job);

}  // namespace oombench::engine
