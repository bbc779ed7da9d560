#include <iostream>

#include "harness/base/files.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/documents/reading.hpp"
#include "harness/gate/acceptance.hpp"
#include "harness/models/model_files.hpp"
#include "harness/report/comparison_text.hpp"

namespace oombench {
namespace {

struct AcceptOptions {
  CellChoices cells;
  DeviceChoices device{.device = "cuda:all"};
  SweepChoices sweep;
  std::string burn_in = "10m";
  std::string speed_tolerance = "10%";
  std::optional<std::string> expected_gpus;
  std::optional<std::string> like;
  std::optional<std::string> sweeps_folder;
  Output output;
};

std::string sweep_file(const AcceptOptions& options, std::size_t card) {
  return *options.sweeps_folder + "/card-" + std::to_string(card) + ".json";
}

void prepare_sweeps_folder(const AcceptOptions& options) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::create_directories(*options.sweeps_folder, ignored);
  require_writable(sweep_file(options, 0), "--sweeps");
  if (!options.like) return;
  const fs::path like = fs::canonical(*options.like, ignored);
  if (like.filename().string().starts_with("card-") &&
      fs::equivalent(like.parent_path(), *options.sweeps_folder, ignored))
    throw UsageError(
        "--sweeps: a sweep could replace the result that --like names; choose another folder");
}

ExitStatus accept_cards(AcceptOptions options) {
  if (!options.device.device.starts_with("cuda:"))
    throw UsageError("--device: this command needs real cards");
  const auto like = options.like ? std::optional(read_run(*options.like)) : std::nullopt;
  if (options.cells.workloads.empty()) options.cells.workloads = {"resnet50", "yolov3", "v2b"};
  AcceptancePlan plan{{}, like ? like->settings : parse_settings(options.sweep), options.burn_in};
  if (!like) {
    plan.cells =
        plan_cells(options.cells, workloads_for(options.cells.workloads, options.cells.parameters),
                   WorkspaceKind::cudnn);
  }
  for (std::size_t i = 0; like && i < like->cells.size(); ++i) {
    const CellChoices choices = choices_of(like->cells[i]);
    plan.cells.push_back(
        plan_cell(like->cells[i], workloads_for(choices.workloads, choices.parameters)));
  }
  if (plan.cells.empty()) throw UsageError("--like: that result has no cells");
  parse_duration(options.burn_in, "--burn-in");
  const Tolerances tolerances{.speed_percent =
                                  parse_percent(options.speed_tolerance, "--speed-tolerance")};
  const auto expected =
      options.expected_gpus
          ? std::optional(parse_integer(*options.expected_gpus, "--expect-gpus", 1, 9999))
          : std::nullopt;
  options.output.check();
  if (options.sweeps_folder) prepare_sweeps_folder(options);

  const std::vector<DeviceChoices> devices = each_device(options.device);
  if (devices.empty()) throw Inconclusive("no GPU is visible");
  plan.jobs = std::max(1, available_cores() / static_cast<int>(devices.size()));
  std::cerr << "On each of " << devices.size() << " cards: a selftest, a sweep, and a burn-in of "
            << options.burn_in << ".\n";
  if (expected && *expected != std::ssize(devices))
    std::cerr << "This host will fail: " << *expected << " GPUs were expected.\n";
  std::vector<Examination> cards(devices.size());
  parallel_for(devices.size(), static_cast<int>(devices.size()),
               [&](std::size_t i) { cards[i] = examine(devices[i], plan); });

  const ComparisonDocument document = judge(cards, like, expected, tolerances);
  std::vector<std::function<void()>> writes = {
      [&] { options.output.deliver(to_json_text(document), to_acceptance_text(document)); }};
  for (std::size_t i = 0; options.sweeps_folder && i < cards.size(); ++i) {
    if (cards[i].sweep)
      writes.emplace_back(
          [&, i] { save_or_rescue(sweep_file(options, i), to_json_text(*cards[i].sweep)); });
  }
  write_each(writes);
  return static_cast<ExitStatus>(exit_status_for(document.verdict));
}

}  // namespace

Command accept_command(CLI::App& app) {
  Command command(app, "accept", "Test new cards, and hold each against its siblings");
  const auto options = std::make_shared<AcceptOptions>();
  command.option("--expect-gpus", "N", options->expected_gpus,
                 "Fail unless this many cards are visible");
  command.option("--like", "RESULT", options->like,
                 "Repeat this sweep of a good card, and hold each card against it");
  command.option("--burn-in", "TIME", options->burn_in, "How long to train on each card");
  command.option("--speed-tolerance", "PERCENT", options->speed_tolerance,
                 "How much slower a card may be");
  command.option("--sweeps", "DIR", options->sweeps_folder,
                 "Save each card's sweep in this folder");
  add_sweep_options(command, options->sweep);
  add_cell_options(command, options->cells, true);
  add_real_card_options(command, options->device);
  options->output.add_options(command);
  command.examples(
      "  oombench accept --expect-gpus 8 --sweeps .\n  oombench accept --like card-0.json "
      "--burn-in 30m\n\nWithout -w or --like, it sweeps resnet50, yolov3 and v2b.");
  command.on_run([options] { return accept_cards(*options); });
  return command;
}

}  // namespace oombench
