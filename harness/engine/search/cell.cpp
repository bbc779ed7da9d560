#include "harness/engine/search/cell.hpp"

#include <fmt/core.h>

#include "harness/engine/trial/job_json.hpp"
#include "harness/engine/trial/placed_program.hpp"
#include "harness/engine/trial/trial.hpp"
#include "workloads/core/definition/missing_size.hpp"
#include "workloads/frameworks/adjustments.hpp"

namespace oombench::engine {
namespace {

/// What one more sample adds to the peak, with no workspace.
Bytes bytes_per_sample(const CellRequest& request, const ParameterValues& values) {
  constexpr std::int64_t kSamples = 16;
  TrialSpec spec{
      .job = std::make_shared<const Job>(make_job(*request.workload, values, request.precision)),
      .workspace = WorkspaceKind::none,
      .device = {.card = find_card("ideal"), .capacity_bytes = Bytes{1} << 45},
      .batch = kSamples};
  const Bytes smaller = simulate(spec).peak_requested_bytes;
  spec.batch *= 2;
  return (simulate(spec).peak_requested_bytes - smaller) / kSamples;
}

std::string note_on_doubt(const CellRequest& request, ParameterValues values) {
  const auto& [key, reason] = request.workload->doubt.value();
  const std::vector<Parameter>& all = request.workload->parameters;
  const Names& choices = std::find_if(all.begin(), all.end(), [&key = key](const Parameter& each) {
                           return each.key == key;
                         })->choices;
  const std::string chosen = to_text(values.at(key));
  const Bytes here = bytes_per_sample(request, values);
  values[key] = choices.at(chosen == choices.at(0) ? 1 : 0);
  return fmt::format("{0} A sample takes {1} here, with {2}={3}, and {4} with {2}={5}.", reason,
                     format_bytes(here), key, chosen,
                     format_bytes(bytes_per_sample(request, values)), to_text(values[key]));
}

}  // namespace

Cell make_cell(const CellRequest& request) {
  const Workload& workload = *request.workload;
  TrialSpec spec{
      .allocator = request.allocator.value_or(AllocatorConfig::parse(workload.allocator)),
      .workspace = request.workspace.value_or(WorkspaceKind::estimate),
      .device = {.co_tenant_bytes = request.co_tenant_bytes}};
  CellSettings settings{.workload = workload.name,
                        .parameters = request.parameters,
                        .allocator = spec.allocator.to_string(),
                        .precision = name_of(request.precision),
                        .workspace = name_of(spec.workspace),
                        .leak_bytes = request.leak_bytes,
                        .co_tenant_bytes = request.co_tenant_bytes,
                        .notes = workload.notes,
                        .label = request.label};
  settings.parameters.merge(workload.defaults().values);
  if (workload.cautious_defaults) {
    for (const auto& [key, value] : workload.cautious_defaults({settings.parameters})) {
      if (!request.parameters.contains(key)) settings.parameters[key] = value;
    }
  }
  for (const Parameter& parameter : workload.parameters) {
    if (settings.parameters.at(parameter.key) != parameter.default_value)
      settings.changed_parameters.push_back(parameter.key);
  }
  if (workload.headroom_for)
    settings.own_headroom_percent = workload.headroom_for({settings.parameters});
  if (workload.notes_for) {
    for (const std::string& note : workload.notes_for({settings.parameters}))
      settings.notes.push_back(note);
  }
  try {
    Job job = make_job(workload, settings.parameters, request.precision);
    job.options.extras.leak_bytes = request.leak_bytes;
    spec.job = std::make_shared<const Job>(std::move(job));
    if (workload.doubt) settings.notes.push_back(note_on_doubt(request, settings.parameters));
  } catch (const MissingSize& error) {
    throw UsageError(printable(workload.name + ": " + error.what()));
  } catch (const InvalidNetwork& error) {
    throw InvalidCell(workload.name + ": " + error.what(), std::move(settings));
  }
  settings.engine = workload.script ? "pytorch" : "oombench";
  if (workload.script) settings.command = workload.script->command;
  if (models_pytorch(spec) && !workload.script)
    settings.models = std::string("PyTorch ") + kModelledPyTorch;
  return {request, std::move(settings), std::move(spec)};
}

CellResult blank_result(const Cell& cell) {
  CellResult result{cell.settings};
  result.input = describe_input(cell.settings.parameters, *cell.spec.job);
  result.input_varies = input_varies(*cell.spec.job);
  const auto& script = cell.request.workload->script;
  result.definition = script ? script->digest : definition_of(*cell.spec.job);
  return result;
}

}  // namespace oombench::engine
