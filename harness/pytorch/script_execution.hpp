#pragma once

#include "harness/documents/trial.hpp"
#include "harness/engine/allocators/config.hpp"
#include "harness/engine/device/setup.hpp"
#include "harness/pytorch/script_trace.hpp"
#include "workloads/core/definition/workload.hpp"

namespace oombench::pytorch {

/// One run of a user's script.
struct ExecutionRequest {
  const UserScript& script;
  ParameterValues values;
  engine::AllocatorConfig allocator;
  /// A real card is capped at the memory that this makes available, unless that is all of it.
  engine::DeviceSetup card;
  std::optional<std::string> real_card{};  ///< Its name to CUDA. Without one, the card is virtual.
  std::int64_t batch = 1;
  std::int64_t seed = 0;
  std::int64_t steps = 1;
  bool is_traced = false;
};

struct Execution {
  /// Its outcome is ok or oom. It has fewer steps than were asked for if the script ended by
  /// itself.
  TrialResult result;
  ScriptTrace trace;
  std::map<std::string, std::string> versions;
  /// What script_hook.py saw the script do, such as "validates".
  std::set<std::string> habits;
};

/// Runs it without a shell, and ends it after its last step. `check` is called all the while, and
/// may throw. Throws UsageError, with the end of the script's own output, if it fails for its own
/// reasons; and Inconclusive if it cannot be confined, hangs, or needs what the virtual card lacks.
Execution execute(const ExecutionRequest& request, const std::function<void()>& check);

}  // namespace oombench::pytorch
