#include "harness/app/gate/acceptance.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/sweep_options.hpp"
#include "harness/output/terminal/comparison_text.hpp"

namespace oombench::cli {
namespace {

struct AcceptOptions {
  CellOptions cells;
  DeviceOptions device{.device = "cuda:all"};
  SweepOptions sweep;
  std::string burn_in = "10m";
  std::string speed_tolerance = "10%";
  std::optional<std::string> expected_gpus;
  std::optional<std::string> like;
  std::optional<std::string> sweeps_folder;
  Output output;
};

ExitStatus accept_new_cards(AcceptOptions& options) {
  if (!options.device.device.starts_with("cuda:"))
    throw UsageError("--device: this command needs real cards");
  app::AcceptRequest request{
      .device = options.device.parse(),
      .burn_in_seconds = parse_duration(options.burn_in, "--burn-in"),
      .tolerances = {.speed_percent = parse_percent(options.speed_tolerance, "--speed-tolerance")},
      .sweeps_folder = options.sweeps_folder};
  if (options.expected_gpus)
    request.expected_cards = parse_integer(*options.expected_gpus, "--expect-gpus", 1, 9999);
  if (options.like) {
    request.like = {*options.like, read_run(*options.like)};
    if (request.like->document.settings.batch)
      throw UsageError("--like: " + in_quotes(*options.like) +
                       " asks about one batch; give a whole sweep");
  } else {
    if (options.cells.workloads.empty()) options.cells.workloads = app::kAcceptanceWorkloads;
    request.settings = options.sweep.parse();
    request.cells = options.cells.parse();
    options.sweep.override_headroom_of(request.cells);
  }
  options.output.open();
  return app::accept_cards(request, tell, [&](const ComparisonDocument& document) {
    options.output.deliver(to_json_text(document), output::to_acceptance_text(document));
  });
}

}  // namespace

Command accept_command(CLI::App& app) {
  Command command(app, "accept", "Test new cards, and compare each with the others of its model");
  const auto options = std::make_shared<AcceptOptions>();
  command.option("--expect-gpus", "N", options->expected_gpus,
                 "Fail unless this many cards are visible");
  command.option("--like", "RESULT", options->like,
                 "Repeat this sweep of a good card, and compare each card with it");
  command.option("--burn-in", "TIME", options->burn_in, "How long to train on each card");
  command.option("--speed-tolerance", "PERCENT", options->speed_tolerance,
                 "How much slower a card may be");
  command.option("--sweeps", "DIR", options->sweeps_folder,
                 "Save each card's sweep in this folder");
  options->sweep.add_to(command);
  options->cells.add_to(command, true);
  options->device.add_real_to(command);
  options->output.add_to(command);
  command.examples(
      "  oombench accept --expect-gpus 8 --sweeps .\n  oombench accept --like card-0.json "
      "--burn-in 30m\n\nWithout -w or --like, it sweeps resnet50, yolov3 and v2b.");
  command.on_run([options] { return accept_new_cards(*options); });
  return command;
}

}  // namespace oombench::cli
