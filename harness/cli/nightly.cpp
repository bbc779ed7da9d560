#include "harness/app/unattended/nightly.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/sweep_options.hpp"

namespace oombench::cli {
namespace {

struct NightlyOptions : RunOptions {
  std::optional<std::string> folder;
  std::optional<std::string> report;
  std::string speed_tolerance = "10%";
  std::optional<std::string> batch;
  bool no_publish = false;
  bool no_bench = false;
  Names accepted;
};

app::StateFolder parse_state_folder(const std::optional<std::string>& given) {
  if (given == "") throw UsageError("--dir needs a value");
  if (given) return app::StateFolder(*given);
  if (const auto state = variable("XDG_STATE_HOME")) return app::StateFolder(*state + "/oombench");
  if (const auto home = variable("HOME")) return app::StateFolder(*home + "/.local/state/oombench");
  throw UsageError("HOME is not set, so give --dir");
}

ExitStatus nightly(const NightlyOptions& options, const Command& command) {
  const std::string& device = options.device.device;
  if (!device.starts_with("sim:") && (!device.starts_with("cuda:") || device == "cuda:all"))
    throw UsageError("--device must name one card, such as cuda:0, not " + in_quotes(device));
  const app::StateFolder state = parse_state_folder(options.folder);
  if (!options.accepted.empty()) {
    command.refuse_unknown_words();
    state.accept(options.accepted, [](const std::string& line) { print_if_possible(line + "\n"); });
    return ExitStatus::fine;
  }
  const auto plan = [&] {
    command.refuse_unknown_words();
    app::NightPlan night{
        options.parse(),
        {.speed_percent = parse_percent(options.speed_tolerance, "--speed-tolerance")},
        !options.no_publish};
    night.sweep.devices = {options.device.parse()};
    if (options.batch)
      night.production_batch = parse_integer(*options.batch, "--batch", 1, kLargestSize);
    if (!options.no_bench && options.cells.command.empty())
      night.benchmark = app::benchmark_of(night.sweep);
    return night;
  };
  return app::run_night({state, device, options.report, plan}, print_if_possible);
}

}  // namespace

Command nightly_command(CLI::App& app) {
  Command command(app, "nightly",
                  "Check one card against its accepted baseline, and keep its history");
  const auto options = std::make_shared<NightlyOptions>();
  options->device.device = "cuda:0";
  command.be_lenient();
  command.option("--dir", "FOLDER", options->folder,
                 "Baselines, history and site (default: ~/.local/state/oombench)");
  command.option("--report", "FOLDER", options->report,
                 "A new folder for tonight's logs and reports (default: under nights/)");
  command.option("--speed-tolerance", "PERCENT", options->speed_tolerance,
                 "How much measured speed may fall");
  command.option("--batch", "N", options->batch, "Also fail if this batch is not safe");
  command.flag("--no-publish", options->no_publish, "Leave the site alone");
  command.flag("--no-bench", options->no_bench, "Do not run oombench-bench after the sweep");
  command.list("--accept", "RESULT", options->accepted,
               "Make each result its card's baseline, and run nothing");
  options->device.add_to(command);
  options->add_to(command);
  options->cells.add_script_to(command);
  command.examples(
      "  oombench nightly -d cuda:0 --preset standard\n  oombench nightly --accept result.json\n\n"
      "It exits 0 if the card passed, 1 if it regressed, and 3 if it could not be checked.");
  command.on_run([options, command] { return nightly(*options, command); });
  return command;
}

}  // namespace oombench::cli
