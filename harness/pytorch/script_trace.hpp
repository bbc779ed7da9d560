#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>

#include "workloads/core/definition/recording.hpp"

namespace oombench::pytorch {

/// The allocations of one run of a script, in the order that they were made.
struct ScriptTrace {
  struct Allocation {
    std::int64_t bytes = 0;
    std::uint32_t site = 0;
    Phase phase = Phase::load;
    std::int64_t step = 0;
    std::optional<std::int64_t> freed_in{};  ///< A step.
  };
  struct Event {
    RecordedEvent::Kind kind;
    std::uint32_t allocation;  ///< Of a convolution, that of its result.
    std::uint32_t convolution = 0;
  };

  std::int64_t batch = 1;
  std::vector<std::string> sites;
  std::vector<Allocation> allocations;
  std::vector<std::vector<Event>> steps;  ///< The first begins with the loading.
  std::vector<RecordedConvolution> convolutions;
  Layout layout = Layout::nchw;
  WorkspacePolicy conv_search = WorkspacePolicy::first_that_fits;
};

/// From what script_trace.py wrote.
ScriptTrace trace_from_json(const nlohmann::json& json, std::int64_t batch);

/// The sizes that two runs at different batches both asked for. Those do not grow with the batch.
std::set<std::int64_t> common_sizes(const ScriptTrace& one, const ScriptTrace& other);

/// Works out what becomes of each tensor that outlives its step. One that a later step frees is
/// handed on. Of those that are never freed, the ones that a line makes step after step are leaks.
Recording recording_of(const ScriptTrace& trace, const std::set<std::int64_t>& fixed_sizes);

}  // namespace oombench::pytorch
