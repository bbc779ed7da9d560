#include "harness/sweep/plan.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "harness/base/parse.hpp"
#include "harness/trial/protocol.hpp"
#include "workloads/definition/extents.hpp"

namespace oombench {
namespace {

using Assignments = std::map<std::string, std::string>;

std::vector<const Workload*> chosen_workloads(const std::vector<std::string>& wanted,
                                              const std::vector<Workload>& catalogue) {
  Names known;
  for (const Workload& workload : catalogue) known.push_back(workload.name);
  std::vector<const Workload*> chosen;
  for (const std::string& name : wanted.empty() ? known : wanted) {
    const auto found = std::find(known.begin(), known.end(), name);
    if (found == known.end()) throw UsageError(unknown_name("--workload", name, known));
    chosen.push_back(&catalogue[found - known.begin()]);
  }
  return chosen;
}

Assignments parse_assignments(const std::vector<std::string>& texts,
                              const std::vector<const Workload*>& workloads) {
  std::set<std::string> keys;
  for (const Workload* workload : workloads) {
    for (const Parameter& parameter : workload->parameters) keys.insert(parameter.key);
  }
  Assignments assignments;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw UsageError("-p: " + in_quotes(text) + " is not KEY=VALUE");
    const std::string key = text.substr(0, equals);
    const std::string value = text.substr(equals + 1);
    if (!keys.contains(key)) {
      throw UsageError("-p: " + unknown_name("parameter", key, {keys.begin(), keys.end()}));
    }
    if (assignments.emplace(key, value).first->second != value) {
      throw UsageError(fmt::format("-p: {} is given two different values", key));
    }
  }
  return assignments;
}

Bytes parse_bounded_size(const std::string& text, const std::string& what, Bytes largest) {
  const Bytes bytes = parse_size(text, what);
  if (bytes > largest)
    throw UsageError(
        fmt::format("{}: {} is more than {}", what, in_quotes(text), format_bytes(largest)));
  return bytes;
}

ParameterValue parse_value(const Parameter& parameter, const std::string& text) {
  const std::string what = "-p " + parameter.key;
  const Names& choices = parameter.choices;
  if (parameter.is_size) return parse_bounded_size(text, what, parameter.highest);
  if (parameter.is_path) return text;
  if (parameter.is_extent && text.find("..") != std::string::npos) {
    if (parse_extent_range(text)) return text;
    throw UsageError(fmt::format("{}: {} is not LOW..HIGH or LOW..HIGH:STEP, of at most {} sizes",
                                 what, in_quotes(text), with_commas(kMostExtentsInARange)));
  }
  if (choices.empty()) return parse_integer(text, what, parameter.lowest, parameter.highest);
  if (std::find(choices.begin(), choices.end(), text) == choices.end()) {
    throw UsageError(what + ": " + unknown_name("value", text, choices));
  }
  return text;
}

CellSettings with_arguments(const Workload& workload, const Assignments& assignments) {
  CellSettings settings{
      .workload = workload.name, .parameters = workload.defaults().values, .notes = workload.notes};
  for (const Parameter& parameter : workload.parameters) {
    const auto given = assignments.find(parameter.key);
    if (given == assignments.end()) continue;
    settings.parameters[parameter.key] = parse_value(parameter, given->second);
  }
  if (workload.notes_for) {
    for (const std::string& note : workload.notes_for({settings.parameters}))
      settings.notes.push_back(note);
  }
  return settings;
}

Names or_default(const Names& given, const std::string& fallback) {
  return given.empty() ? Names{fallback} : given;
}

/// A precision applies to each workload that has it, but a workload that was named must have one.
Names precisions_for(const Workload& workload, const CellChoices& choices) {
  Names precisions = or_default(choices.precisions, "fp32");
  std::erase_if(precisions, [&](const std::string& name) {
    return !workload.supports(parse_name<Precision>(name, "--precision"));
  });
  if (precisions.empty() && !choices.workloads.empty())
    throw UsageError("--precision: " + in_quotes(workload.name) +
                     " has only fp32, as its framework does");
  return precisions;
}

std::string describe_input(const Cell& cell) {
  const auto text = [&](const std::string& key) {
    return cell.has(key) ? to_text(cell.settings.parameters.at(key)) : "";
  };
  if (text("multiscale") == "true" && text("mode") == "train") return "multi-scale";
  if (cell.has("min_side")) {
    const std::string images = cell.has("sizes") ? text("sizes") : "COCO";
    return fmt::format("{}, short side {}, long side {}",
                       text("height") == "0" ? images : text("width") + "x" + text("height"),
                       text("min_side"),
                       text("max_side") == "0" ? "uncapped" : "at most " + text("max_side"));
  }
  if (cell.has("sizes")) return text("sizes");
  const Graph& graph = cell.spec.job->graph;
  Names extents;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::upload || is_resident(graph.tensors[node.outputs[0]].role)) continue;
    for (const Dim& extent : graph.tensors[node.outputs[0]].shape) {
      if (extent != Dim::batch())
        extents.push_back(extent.constant() ? std::to_string(*extent.constant()) : "N");
    }
    break;
  }
  return join(extents, "x");
}

}  // namespace

Cell Cell::with(CellSettings changed) const {
  changed.changed_parameters.clear();
  for (const Parameter& parameter : workload->parameters) {
    if (changed.parameters.at(parameter.key) != parameter.default_value)
      changed.changed_parameters.push_back(parameter.key);
  }
  Job job;
  try {
    job = workload->make_job({changed.parameters},
                             parse_name<Precision>(changed.precision, "--precision"));
  } catch (const InvalidNetwork& error) {
    throw InvalidCell(error.what(), std::move(changed));
  }
  job.options.habits.leak_bytes = changed.leak_bytes;
  const TrialSpec changed_spec{
      .job = std::make_shared<const Job>(std::move(job)),
      .allocator = AllocatorConfig::parse(changed.allocator),
      .workspace = parse_name<WorkspaceKind>(changed.workspace, "--workspace"),
      .device = {.co_tenant_bytes = changed.co_tenant_bytes}};
  changed.allocator = changed_spec.allocator.to_string();
  return {std::move(changed), changed_spec, workload};
}

Cell Cell::with_parameter(const std::string& key, const ParameterValue& value) const {
  CellSettings changed = settings;
  changed.parameters.at(key) = value;
  return with(std::move(changed));
}

std::vector<Cell> plan_cells(const CellChoices& choices, const std::vector<Workload>& catalogue,
                             WorkspaceKind default_workspace) {
  const auto workloads = chosen_workloads(choices.workloads, catalogue);
  const Assignments assignments = parse_assignments(choices.parameters, workloads);

  std::vector<Cell> cells;
  std::set<Names> planned;
  for (const Workload* workload : workloads) {
    const Cell blank{.workload = std::make_shared<const Workload>(*workload)};
    CellSettings settings = with_arguments(*workload, assignments);
    settings.workspace = choices.workspace.value_or(name_of(default_workspace));
    settings.leak_bytes = parse_size(choices.leak.value_or("0"), "--leak");
    settings.co_tenant_bytes = parse_size(choices.co_tenant.value_or("0"), "--co-tenant");
    for (const std::string& precision : precisions_for(*workload, choices)) {
      for (const std::string& allocator : or_default(choices.allocators, workload->allocator)) {
        settings.precision = precision;
        settings.allocator = allocator;
        Cell cell = blank.with(settings);
        if (planned.insert({workload->name, precision, cell.settings.allocator}).second)
          cells.push_back(std::move(cell));
      }
    }
  }
  return cells;
}

CellChoices choices_of(const CellSettings& stored) {
  CellChoices choices{{stored.workload},
                      {},
                      {stored.allocator},
                      {stored.precision},
                      stored.workspace,
                      std::to_string(stored.leak_bytes),
                      std::to_string(stored.co_tenant_bytes)};
  for (const auto& parameter : stored.parameters)
    choices.parameters.push_back(parameter.first + "=" + to_text(parameter.second));
  return choices;
}

Cell plan_cell(const CellSettings& stored, const std::vector<Workload>& catalogue) {
  return plan_cells(choices_of(stored), catalogue).front();
}

CellResult blank_result(const Cell& cell) {
  CellResult result{cell.settings};
  result.input = describe_input(cell);
  result.input_varies = compile(*cell.spec.job, 1).varies();
  result.definition = digest_of(encode(*cell.spec.job));
  return result;
}

std::string range_of(const Parameter& parameter) {
  if (parameter.is_size) return "a size";
  if (parameter.is_path) return "a CSV file";
  if (parameter.is_extent) return "N or LOW..HIGH[:STEP]";
  return parameter.choices.empty() ? fmt::format("{}..{}", parameter.lowest, parameter.highest)
                                   : join(parameter.choices, "|");
}

}  // namespace oombench
