#include "harness/app/unattended/fleet.hpp"
#include "harness/cli/output.hpp"

namespace oombench::cli {

Command fleet_command(CLI::App& app) {
  struct Options {
    std::string folder;
    std::optional<std::string> name;
    std::optional<std::string> state;
  };
  Command command(app, "fleet", "Summarize the nightly checks of many cards");
  const auto options = std::make_shared<Options>();
  command.option("folder", "FOLDER", options->folder,
                 "Has nodes.tsv, and each card's report folder as NODE/cuda-N");
  command.option("--partition", "NAME", options->name,
                 "What to call the nodes (default: the folder's name)");
  command.option("--publish", "DIR", options->state,
                 "Also publish the history of this 'nightly --dir'");
  command.examples(
      "  oombench fleet tonight --partition gpu\n\nscripts/slurm/check-fleet.sh makes the folder, "
      "and runs this.");
  command.on_run([options] {
    app::FleetRequest request{options->name.value_or(options->folder), options->folder};
    if (options->state) request.publish_from.emplace(*options->state);
    const app::FleetSummary summary = app::sum_up_fleet(request);
    print_if_possible(summary.text);
    return summary.status;
  });
  return command;
}

}  // namespace oombench::cli
