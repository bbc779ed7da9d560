#include <iostream>

#include "harness/base/files.hpp"
#include "harness/base/parallel.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/progress_display.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/models/model_files.hpp"
#include "harness/sweep/single_trial.hpp"
#include "harness/traces/trial_snapshot.hpp"

namespace oombench {
namespace {

struct TrialOptions {
  CellChoices cell;
  DeviceChoices device;
  TrialChoices trial;
  std::optional<std::string> snapshot;
  Output output;
};

ExitStatus trial(const TrialOptions& options) {
  if (options.cell.workloads.empty()) throw UsageError("--workload is required");
  options.output.check();
  const auto workloads = workloads_for(options.cell.workloads, options.cell.parameters);
  if (options.snapshot) require_writable(*options.snapshot, "--snapshot");
  try {
    parse_trial(plan_cells(options.cell, workloads).front(),
                options.trial);  // Refuses bad options first.
  } catch (const InvalidCell& error) {
    if (options.output.wants_document())
      options.output.deliver(invalid_trial(error, options.trial));
    throw;
  }
  const Target target = open_and_announce(options.device, available_cores());
  const Cell cell = plan_cells(options.cell, workloads, target.default_workspace()).front();
  const TrialSpec spec = parse_trial(cell, options.trial);
  if (options.snapshot && spec.allocator.kind == AllocatorKind::async)
    throw UsageError("--snapshot: it is made in simulation, which has no async allocator");

  const TrialDocument document = [&] {
    ProgressDisplay progress;
    const Stopwatch running;
    return run_single_trial(cell, options.trial, target, [&](std::int64_t steps) {
      const double of_time = spec.duration_seconds ? running.seconds() / *spec.duration_seconds : 0;
      progress.update(
          std::clamp(of_time, static_cast<double>(steps) / static_cast<double>(spec.steps), 1.0));
      return true;
    });
  }();
  const auto save_snapshot = [&] {
    if (!options.snapshot) return;
    const TrialSpec placed = target.place(spec, spec.device.headroom_percent);
    std::cerr << save_trial_snapshot(placed, document, *options.snapshot) + "\n";
  };
  write_each({[&] { options.output.deliver(document); }, save_snapshot});
  return exit_status_of(document.outcome);
}

}  // namespace

Command trial_command(CLI::App& app) {
  Command command(app, "trial",
                  "Run one batch size on one seed, until it fails or reaches its length");
  const auto options = std::make_shared<TrialOptions>();
  command.option("--batch", "N", options->trial.batch,
                 "Samples in a step (default: a model file's own)");
  command.option("--steps", "N", options->trial.steps, "Length of the run (default: 100)");
  command.option("--duration", "TIME", options->trial.duration,
                 "Burn a real card in for this long, such as 30m; needs --compute all");
  command.option("--seed", "N", options->trial.seed, "Decides the inputs");
  command.option("--headroom", "PERCENT", options->trial.headroom, "Memory to hold back");
  command.flag("--min-capacity", options->trial.min_capacity,
               "Find the least memory that it passes in, and the cards that have it");
  command.flag("--no-remedies", options->trial.no_remedies,
               "After a failure, try nothing that might cure it");
  command.option("--snapshot", "FILE", options->snapshot,
                 "Save its last events, simulated, for PyTorch's memory viewer");
  add_cell_options(command, options->cell, false);
  add_device_options(command, options->device);
  options->output.add_options(command);
  command.examples(
      "  oombench trial -w resnet50 --batch 256 -d sim:rtx-3090\n"
      "  oombench trial -w resnet50 --batch 128 -d cuda:0 --duration 30m --compute all\n"
      "  oombench trial -w yolov3.cfg -d sim:rtx-2080-ti\n"
      "  oombench trial -w mask-rcnn --batch 8 --steps 1000 --min-capacity\n"
      "  oombench trial -w resnet50 --batch 128 --leak 1MiB -p val_every=50\n"
      "  oombench trial -w v2b -p gpus=4 --batch 48 -d sim:rtx-2080-ti --json");
  command.on_run([options] { return trial(*options); });
  return command;
}

}  // namespace oombench
