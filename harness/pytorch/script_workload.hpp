#pragma once

#include "harness/base/names.hpp"
#include "workloads/core/definition/workload.hpp"

// A user's command as a workload. In its arguments, {KEY} stands for the value of KEY.

namespace oombench::pytorch {

/// The parameter that says for how many steps the script itself runs.
inline constexpr const char* kExecutedStepsKey = "executed_steps";

/// It has a parameter for each key of the command that is `given` or searched. Throws UsageError.
Workload script_workload(const Names& command, const std::map<std::string, std::string>& given,
                         const std::string& searched_key, bool is_confined);

/// "train.py" for `python tools/train.py`.
std::string script_name(const Names& command);

bool has_placeholder(const Names& command, const std::string& key);
/// Other text in braces is left as it is.
Names with_values(Names command, const std::map<std::string, std::string>& values);

}  // namespace oombench::pytorch
