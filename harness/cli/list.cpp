#include <fmt/core.h>

#include "harness/cli/cell_options.hpp"
#include "harness/cli/output.hpp"
#include "harness/documents/json.hpp"
#include "harness/output/terminal/text_table.hpp"
#include "harness/readers/models/model_files.hpp"
#include "workloads/core/definition/extents.hpp"

namespace oombench::cli {
namespace {

OOMBENCH_NAMED_ENUM(Topic, all, workloads, cards, allocators)

struct ListOptions {
  std::string topic = "all";
  Names workloads;
  Output output;
};

std::string list_workloads(Json& json, const Names& names) {
  std::string text =
      names.empty()
          ? "Workloads (-w); 'oombench list workloads NAME' shows the parameters of one\n\n"
          : "Parameters (-p), at their defaults\n";
  for (const Workload& workload : readers::workloads_for(names)) {
    output::TextTable table("lll", "    ");
    Json parameters;
    std::vector<Parameter> listed = workload.parameters;
    if (workload.takes_image_sizes) listed.push_back(sizes_parameter_of(workload));
    for (const Parameter& parameter : listed) {
      table.add_row({parameter.key + "=" + to_text(parameter.default_value), range_of(parameter),
                     parameter.meaning});
      parameters[parameter.key] = {{"default", parameter.default_value},
                                   {"values", range_of(parameter)},
                                   {"meaning", parameter.meaning}};
    }
    const std::string line = fmt::format("  {} ({}): {}\n", printable(workload.name),
                                         workload.family, printable(workload.summary));
    text += names.empty() ? line : "\n" + line + table.str();
    json.push_back({{"name", workload.name},
                    {"family", workload.family},
                    {"summary", workload.summary},
                    {"allocator", workload.allocator},
                    {"parameters", parameters}});
  }
  return text;
}

std::string list_cards(Json& json) {
  output::TextTable table("llrrr", "  ");
  table.add_row({"Name", "Model", "Compute", "Total", "Usable"});
  for (const engine::CardProfile& card : engine::built_in_cards()) {
    table.add_row({card.name, card.model, engine::capability_text(card.compute_capability),
                   format_bytes(card.total_bytes),
                   format_bytes(card.total_bytes - card.context_bytes)});
    json.push_back(Json::parse(engine::card_to_json(card)));
  }
  return "Simulated cards (-d sim:NAME); usable memory is a cautious estimate\n\n" + table.str();
}

std::string list_allocators(Json& json) {
  output::TextTable table("ll", "  ");
  for (const std::string& name : names_of(engine::AllocatorKind{})) {
    const auto kind = parse_name<engine::AllocatorKind>(name, "allocator");
    table.add_row({name, engine::summary_of(kind)});
    for (const std::string& option : engine::options_of(kind)) table.add_row({"", "  " + option});
    json.push_back({{"name", name},
                    {"summary", engine::summary_of(kind)},
                    {"options", engine::options_of(kind)}});
  }
  return "Allocators and their options (--allocator NAME,OPTION:VALUE,...)\n\n" + table.str();
}

ExitStatus list(ListOptions& options) {
  const auto topic = parse_name<Topic>(options.topic, "topic");
  if (!options.workloads.empty() && topic != Topic::workloads)
    throw UsageError("unexpected argument " + in_quotes(options.workloads.front()) +
                     "; only 'list workloads' takes names");
  options.output.open();
  Json json = {{"schema_version", kSchemaVersion}, {"kind", "list"}};
  std::vector<std::string> sections;
  const auto add = [&](Topic section, const auto& describe) {
    if (topic == Topic::all || topic == section)
      sections.push_back(describe(json[name_of(section)]));
  };
  add(Topic::workloads, [&](Json& into) { return list_workloads(into, options.workloads); });
  add(Topic::cards, list_cards);
  add(Topic::allocators, list_allocators);
  options.output.deliver(dump(json, 2) + "\n", join(sections, "\n"));
  return ExitStatus::fine;
}

}  // namespace

Command list_command(CLI::App& app) {
  Command command(app, "list",
                  "Show the workloads and their parameters, the cards and the allocators");
  const auto options = std::make_shared<ListOptions>();
  command.option("topic", "TOPIC", options->topic, "workloads, cards or allocators");
  command.optional_arguments("names", options->workloads,
                             "The workloads or model files whose parameters to show");
  options->output.add_to(command);
  command.examples(
      "  oombench list\n  oombench list workloads mask-rcnn\n  oombench list cards --json");
  command.on_run([options] { return list(*options); });
  return command;
}

}  // namespace oombench::cli
