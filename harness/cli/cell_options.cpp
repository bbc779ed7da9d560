#include "harness/cli/cell_options.hpp"

#include <fmt/core.h>

#include <set>

#include "harness/base/parse.hpp"
#include "harness/pytorch/script_workload.hpp"
#include "harness/readers/models/model_files.hpp"
#include "workloads/core/definition/extents.hpp"

namespace oombench::cli {
namespace {

using Assignments = std::map<std::string, std::string>;

Assignments parse_assignments(const Names& texts) {
  Assignments assignments;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw UsageError("-p: " + in_quotes(text) + " is not KEY=VALUE");
    const std::string key = text.substr(0, equals);
    const std::string value = text.substr(equals + 1);
    if (assignments.emplace(key, value).first->second != value)
      throw UsageError(fmt::format("-p: {} is given two different values", printable(key)));
  }
  return assignments;
}

void require_known(const Assignments& assignments, const std::vector<Workload>& workloads) {
  std::set<std::string> keys;
  for (const Workload& workload : workloads) {
    for (const Parameter& parameter : workload.parameters) keys.insert(parameter.key);
  }
  for (const auto& [key, value] : assignments) {
    if (!keys.contains(key))
      throw UsageError("-p: " + unknown_name("parameter", key, {keys.begin(), keys.end()}));
  }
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

ParameterValues values_for(const Workload& workload, const Assignments& assignments) {
  ParameterValues values;
  for (const Parameter& parameter : workload.parameters) {
    if (const auto given = assignments.find(parameter.key); given != assignments.end())
      values[parameter.key] = parse_value(parameter, given->second);
  }
  return values;
}

/// A precision applies to each workload that has it, but a workload that was named must have one.
std::vector<Precision> precisions_for(const Workload& workload, const CellOptions& options) {
  if (options.precisions.empty()) return {Precision::fp32};
  std::vector<Precision> precisions;
  for (const std::string& name : options.precisions)
    precisions.push_back(parse_name<Precision>(name, "--precision"));
  std::erase_if(precisions, [&](Precision precision) { return !supports(workload, precision); });
  if (precisions.empty() && !options.workloads.empty())
    throw UsageError("--precision: " + in_quotes(workload.name) +
                     " has only fp32, as its framework does");
  return precisions;
}

std::vector<Workload> chosen_workloads(const CellOptions& options, const Assignments& assignments,
                                       const std::string& searched_key) {
  if (options.command.empty()) {
    const auto sizes = assignments.find(image_sizes_parameter().key);
    return readers::workloads_for(options.workloads, sizes == assignments.end()
                                                         ? std::nullopt
                                                         : std::optional(sizes->second));
  }
  if (!options.workloads.empty()) throw UsageError("give -w or a command after --, not both");
  if (!options.precisions.empty()) throw UsageError("--precision: a script chooses its own");
  return {
      pytorch::script_workload(options.command, assignments, searched_key, !options.unconfined)};
}

engine::AllocatorConfig allocator_for(const std::string& text, const CellOptions& options) {
  auto allocator = engine::AllocatorConfig::parse(text, "--allocator");
  if (!options.command.empty() && allocator.kind != engine::AllocatorKind::pytorch)
    throw UsageError("--allocator: a script can be recorded only under 'pytorch'");
  return allocator;
}

}  // namespace

void CellOptions::add_to(Command& its_command, bool several) {
  its_command.option(
      "-w,--workload", "NAME|FILE", workloads,
      std::string("One of 'oombench list workloads', or a .cfg, .prototxt or .onnx file") +
          (several ? ". Default: the whole list" : ""),
      several);
  its_command.option("-p,--parameter", "KEY=VALUE", parameters,
                     "Set a parameter of each workload that has it", true);
  its_command.option("--allocator", "NAME", allocators,
                     "See 'oombench list allocators'. Default: the workload's own", several);
  its_command.option("--precision", "NAME", precisions, "fp32 (default), amp or amp-bf16", several);
  its_command.option(
      "--workspace", "SOURCE", workspace,
      "Convolution workspace: cudnn (default on a card), estimate (default otherwise) or none");
  its_command.option("--leak", "SIZE", leak, "Memory that each step keeps for ever");
  its_command.option("--co-tenant", "SIZE", co_tenant, "Memory that another process holds");
  its_command.option("--label", "TEXT", labels, "The name of its row; give one for each -w",
                     several);
  its_command.mark_rare({"--workspace", "--leak", "--co-tenant", "--label"});
}

void CellOptions::add_script_to(Command& its_command) {
  its_command.command_after_dashes(
      command, "Your own PyTorch script, in place of a workload. {batch} stands for the batch");
  its_command.flag("--unconfined", unconfined, "Let a script write to your files");
  its_command.mark_rare({"--unconfined"});
}

std::vector<engine::Cell> CellOptions::parse(const std::string& searched_key) const {
  const Assignments assignments = parse_assignments(parameters);
  const std::vector<Workload> chosen = chosen_workloads(*this, assignments, searched_key);
  require_known(assignments, chosen);
  const std::size_t named = command.empty() ? workloads.size() : 1;
  if (!labels.empty() && (labels.size() != named || labels.size() != chosen.size()))
    throw UsageError("--label: give one for each different -w, in the same order");

  std::vector<engine::Cell> cells;
  std::set<std::string> planned;
  for (const Workload& workload : chosen) {
    engine::CellRequest request{
        .workload = std::make_shared<const Workload>(workload),
        .leak_bytes = parse_size(leak.value_or("0"), "--leak"),
        .co_tenant_bytes = parse_size(co_tenant.value_or("0"), "--co-tenant")};
    if (!command.empty()) request.label = pytorch::script_name(command);
    if (!labels.empty()) request.label = labels.at(&workload - chosen.data());
    if (workspace) request.workspace = parse_name<engine::WorkspaceKind>(*workspace, "--workspace");
    request.parameters = values_for(workload, assignments);
    for (const Precision precision : precisions_for(workload, *this)) {
      request.precision = precision;
      for (std::size_t i = 0; i < std::max<std::size_t>(allocators.size(), 1); ++i) {
        if (!allocators.empty()) request.allocator = allocator_for(allocators[i], *this);
        engine::Cell cell = engine::make_cell(request);
        if (planned.insert(missing_name(cell.settings)).second) cells.push_back(std::move(cell));
      }
    }
  }
  return cells;
}

std::string range_of(const Parameter& parameter) {
  if (parameter.is_size) return "a size";
  if (parameter.is_path) return "a CSV file";
  if (parameter.is_extent) return "N or LOW..HIGH[:STEP]";
  return parameter.choices.empty() ? fmt::format("{}..{}", parameter.lowest, parameter.highest)
                                   : join(parameter.choices, "|");
}

}  // namespace oombench::cli
