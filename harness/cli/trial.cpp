#include <fmt/core.h>

#include <limits>

#include "harness/app/sweep/script_sweep.hpp"
#include "harness/base/files.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/cell_options.hpp"
#include "harness/cli/device_options.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/progress_display.hpp"
#include "harness/engine/search/settings.hpp"
#include "harness/engine/search/worst_input.hpp"
#include "harness/readers/snapshots/trial_snapshot.hpp"

namespace oombench::cli {
namespace {

struct TrialOptions {
  CellOptions cell;
  DeviceOptions device;
  std::optional<std::string> batch;
  std::optional<std::string> steps;
  std::string seed = "0";
  std::string headroom = "0%";
  std::optional<std::string> duration;
  std::string lasting_blocks = "usual";
  std::string workspace_draw = "0";
  std::optional<std::string> plant;
  bool no_remedies = false;
  bool min_capacity = false;
  std::optional<std::string> snapshot;
  Output output;
};

app::TrialRequest parse_trial(const TrialOptions& options, const engine::Cell& cell) {
  const std::int64_t own_batch = cell.request.workload->own_batch;
  if (!options.batch && own_batch == 0) throw UsageError("--batch is required");
  const std::int64_t largest =
      cell.request.workload->script ? app::kLargestScriptBatch : largest_batch(*cell.spec.job);
  const bool is_index_limit = traits_of(cell.spec.job->framework).counts_elements_in_int;
  if (is_index_limit && (options.batch ? to_number(*options.batch) > static_cast<double>(largest)
                                       : own_batch > largest))
    throw UsageError(fmt::format("the batch can be at most {}: {}", largest, kIndexLimit));
  if (!options.batch && own_batch > largest)
    throw UsageError(fmt::format("the batch can be at most {}", largest));
  if (options.duration && options.min_capacity)
    throw UsageError("give --duration or --min-capacity, not both");
  if (options.snapshot && cell.spec.allocator.kind == engine::AllocatorKind::async)
    throw UsageError("--snapshot: it is made in simulation, which has no async allocator");

  app::TrialRequest request{
      .batch = options.batch ? parse_integer(*options.batch, "--batch", 1, largest) : own_batch,
      .seed = parse_integer(options.seed, "--seed", 0, std::numeric_limits<std::int64_t>::max()),
      .headroom_percent = parse_percent(options.headroom, "--headroom"),
      .tries_remedies = !options.no_remedies,
      .finds_min_capacity = options.min_capacity,
      .lasting_blocks =
          parse_name<engine::LastingBlocks>(options.lasting_blocks, "--lasting-blocks"),
      .workspace_draw = static_cast<int>(
          parse_integer(options.workspace_draw, "--workspace-draw", 0, 1'000'000))};
  if (options.plant && !cell.request.workload->script)  // It is checked before a card is opened.
    engine::parse_planted(*cell.spec.job, *options.plant, "--plant");
  if (options.duration && cell.request.workload->script)
    throw UsageError("--duration is a burn-in, and needs one of our own workloads");
  if (options.duration) {
    request.duration_seconds = parse_duration(*options.duration, "--duration");
    request.steps = engine::kMostSteps;
  }
  if (options.steps)
    request.steps = parse_integer(*options.steps, "--steps", 1, engine::kMostSteps);
  return request;
}

/// A network that is invalid still gets its document, if one was asked for.
engine::Cell parse_cell(const TrialOptions& options) {
  try {
    return options.cell.parse().front();
  } catch (const engine::InvalidCell& error) {
    if (options.output.json || options.output.path)
      options.output.deliver(app::invalid_trial(
          error, parse_integer(options.batch.value_or("1"), "--batch", 1, engine::kMostSteps)));
    throw;
  }
}

TrialDocument run_with_progress(const engine::Cell& cell, const app::TrialRequest& request,
                                const engine::Target& target) {
  ProgressDisplay progress;
  const Stopwatch running;
  return app::run_single_trial(cell, request, target, [&](std::int64_t steps) {
    const double of_time =
        request.duration_seconds ? running.seconds() / *request.duration_seconds : 0;
    progress.update(
        std::clamp(of_time, static_cast<double>(steps) / static_cast<double>(request.steps), 1.0));
    return true;
  });
}

ExitStatus trial(TrialOptions& options) {
  if (options.cell.workloads.empty() && options.cell.command.empty())
    throw UsageError("--workload is required, or a command after --");
  options.output.open();
  if (options.snapshot) require_writable(*options.snapshot, "--snapshot");
  engine::Cell cell = parse_cell(options);
  app::TrialRequest request = parse_trial(options, cell);
  const engine::Target target = open_and_announce(options.device.parse());
  std::optional<app::RecordedScript> script;
  if (cell.request.workload->script)
    cell = script.emplace(cell, target, request.batch, request.seed).cell();
  if (options.plant)
    request.planted = engine::parse_planted(*cell.spec.job, *options.plant, "--plant");

  const TrialDocument document = script ? app::run_script_trial(*script, request, target)
                                        : run_with_progress(cell, request, target);
  const auto save_snapshot = [&] {
    if (options.snapshot)
      tell(readers::save_trial_snapshot(app::spec_of(cell, request, target), document,
                                        *options.snapshot));
  };
  write_each({[&] { options.output.deliver(document); }, save_snapshot});
  return exit_status_of(document.outcome);
}

}  // namespace

Command trial_command(CLI::App& app) {
  Command command(app, "trial",
                  "Run one batch size on one seed, until it fails or reaches its length");
  const auto options = std::make_shared<TrialOptions>();
  options->cell.add_to(command, false);
  options->cell.add_script_to(command);
  options->device.add_to(command);
  command.option("--batch", "N", options->batch, "Samples in a step (default: a model file's own)");
  command.option("--steps", "N", options->steps, "Length of the run (default: 100)");
  command.option("--duration", "TIME", options->duration,
                 "Burn a real card in for this long, such as 30m; needs --compute all");
  command.option("--seed", "N", options->seed, "The seed from which the inputs are drawn");
  command.option("--headroom", "PERCENT", options->headroom, "Memory to hold back");
  command.option("--plant", "STEP:INPUT", options->plant,
                 "Put one input in that step, such as 50:width=640,height=480");
  command.option("--lasting-blocks", "MOMENT", options->lasting_blocks,
                 "When cuBLAS's workspaces are allocated: usual, early or late");
  command.option("--workspace-draw", "N", options->workspace_draw,
                 "Simulate the Nth other set of workspace sizes that cuDNN might choose");
  command.flag("--min-capacity", options->min_capacity,
               "Find the least memory that it passes in, and the cards that have it");
  command.flag("--no-remedies", options->no_remedies,
               "After a failure, try nothing that might cure it");
  command.option("--snapshot", "FILE", options->snapshot,
                 "Save its last events, simulated, for PyTorch's memory viewer");
  options->output.add_to(command);
  command.mark_rare(
      {"--duration", "--plant", "--lasting-blocks", "--workspace-draw", "--snapshot"});
  command.examples(
      "  oombench trial -w resnet50 --batch 256 -d sim:rtx-3090\n"
      "  oombench trial -w resnet50 --batch 128 -d cuda:0 --duration 30m --compute all\n"
      "  oombench trial -w yolov3.cfg -d sim:rtx-2080-ti\n"
      "  oombench trial --batch 64 -d sim:l4 -- python train.py --batch-size {batch}\n"
      "  oombench trial -w mask-rcnn --batch 8 --steps 1000 --min-capacity\n"
      "  oombench trial -w resnet50 --batch 128 --leak 1MiB -p val_every=50\n"
      "  oombench trial -w v2b -p gpus=4 --batch 48 -d sim:rtx-2080-ti --json");
  command.on_run([options] { return trial(*options); });
  return command;
}

}  // namespace oombench::cli
