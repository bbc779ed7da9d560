#include <fmt/core.h>

#include <mutex>

#include "harness/base/files.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/progress_display.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/cli/stop_request.hpp"
#include "harness/models/model_files.hpp"
#include "harness/sweep/checkpoint.hpp"
#include "harness/sweep/shards.hpp"
#include "harness/sweep/sweep.hpp"

namespace oombench {
namespace {

struct RunOptions {
  CellChoices cells;
  DeviceChoices device;
  SweepChoices sweep;
  std::optional<std::string> jobs;
  std::optional<std::string> time_limit;
  std::optional<std::string> shard;
  bool resume = false;
  Output output;
};

/// One display for the sweeps of all cards.
class SharedProgress {
 public:
  explicit SharedProgress(std::size_t cards) : shares_(cards) {}

  void update(std::size_t card, double share) {
    const std::scoped_lock lock(mutex_);
    shares_[card] = share;
    display_.update(*std::min_element(shares_.begin(), shares_.end()));
  }

  void log(std::size_t card, const std::string& line) {
    const std::scoped_lock lock(mutex_);
    display_.log(shares_.size() > 1 ? fmt::format("cuda:{}: {}", card, line) : line);
  }

 private:
  std::mutex mutex_;
  ProgressDisplay display_;
  std::vector<double> shares_;
};

/// The sweep of one card, from its checkpoint to its result.
class CardSweep {
 public:
  CardSweep(const RunOptions& options, const std::vector<Workload>& workloads, Target target,
            Output output, SharedProgress& progress, std::size_t card)
      : target_(std::move(target)),
        output_(std::move(output)),
        progress_(progress),
        card_(card),
        cells_(plan_cells(options.cells, workloads, target_.default_workspace())),
        document_(begin_sweep(cells_, target_, parse_settings(options.sweep),
                              choose_shard(options.shard))) {
    if (output_.file() && !is_stream(*output_.file())) checkpoint_.emplace(*output_.file());
    if (options.resume && checkpoint_) document_ = checkpoint_->resume(document_);
    checkpoint_is_foreign_ = !options.resume && checkpoint_ && checkpoint_->exists();
    if (checkpoint_is_foreign_)
      log("An earlier run left a checkpoint. This run starts afresh; --resume goes on from it.");
  }

  void run(const StopRequest& stop) {
    if (finished() > 0)
      log(fmt::format("Resuming after {} of {} cells.", finished(), document_.cells.size()));
    continue_sweep(document_, cells_, target_,
                   {[&](double share) { progress_.update(card_, share); },
                    [&](const CellResult& cell) { on_cell(cell); },
                    [&](double seconds) { announce(seconds); }, [&] { return stop.is_made(); }});
    progress_.update(card_, 1);
    if (StopRequest::by_signal() && !document_.missing.empty()) {
      throw Inconclusive(fmt::format("interrupted after {} of {} cells; {}", finished(),
                                     document_.cells.size(),
                                     checkpoint_ ? "add --resume to go on from there"
                                                 : "with --out FILE, a run can be resumed"));
    }
    log(fmt::format("{} {}.\n",
                    document_.missing.empty() ? "Finished in" : "Stopped by the time limit after",
                    format_duration(document_.timing.seconds)));
  }

  ExitStatus deliver() {
    const std::string json = to_json_text(document_);
    write_each(
        {[&] { save_result(json); }, [&] { output_.show(json, to_terminal_text(document_)); }});
    return exit_status_of(document_);
  }

 private:
  [[nodiscard]] std::size_t finished() const {
    return document_.cells.size() - document_.missing.size();
  }
  void log(const std::string& line) const { progress_.log(card_, line); }

  void announce(double seconds) const {
    const std::size_t count = document_.missing.size();
    log(fmt::format("Sweeping {} {} on {}, up to {} steps. Expect about {}{}.", count,
                    count == 1 ? "cell" : "cells", printable(target_.device),
                    with_commas(document_.settings.steps.back()),
                    format_duration(std::max(seconds, 1.0)),
                    target_.real ? " of simulation, and then the card's own trials" : ""));
  }

  void on_cell(const CellResult& cell) {
    save_checkpoint();
    log(fmt::format("[{}/{}] {}", finished(), document_.cells.size(), summary_line(cell)));
  }

  // The sweep goes on without it: the result can still be printed.
  void save_checkpoint() {
    if (!checkpoint_) return;
    try {
      take_over_checkpoint();
      checkpoint_->save(document_);
    } catch (const Fault& error) {
      log(error.what());
    }
  }

  void save_result(const std::string& json) {
    if (checkpoint_) tell_of_copy(checkpoint_->keep_earlier_result(document_));
    output_.save(json);
    if (!checkpoint_) return;
    take_over_checkpoint();
    checkpoint_->remove();
  }

  void take_over_checkpoint() {
    if (checkpoint_is_foreign_) tell_of_copy(checkpoint_->keep_earlier_checkpoint(document_));
    checkpoint_is_foreign_ = false;
  }

  void tell_of_copy(const std::optional<std::filesystem::path>& copy) const {
    if (copy) log("What an earlier run finished is kept in " + printable(copy->string()) + ".");
  }

  Target target_;
  Output output_;
  SharedProgress& progress_;
  std::size_t card_;
  std::vector<Cell> cells_;
  RunDocument document_;
  std::optional<Checkpoint> checkpoint_;
  bool checkpoint_is_foreign_ = false;
};

ExitStatus run(const RunOptions& options) {
  // Bad options are refused before any card is touched.
  parse_settings(options.sweep);
  choose_shard(options.shard);
  const auto workloads = workloads_for(options.cells.workloads, options.cells.parameters);
  plan_cells(options.cells, workloads);
  if (options.resume && !options.output.file())
    throw UsageError("--resume needs the --out FILE of the run to go on with");
  const auto jobs =
      options.jobs ? parse_integer(*options.jobs, "--jobs", 1, 1024) : available_cores();
  const StopRequest stop(options.time_limit
                             ? std::optional(parse_duration(*options.time_limit, "--time-limit"))
                             : std::nullopt);
  const bool all_cards = options.device.device == "cuda:all";
  const auto output_for = [&](std::size_t card) {
    return all_cards ? options.output.for_card(card) : options.output;
  };
  std::vector<Output> outputs = {output_for(0)};
  outputs.front().check();
  const std::vector<DeviceChoices> devices = each_device(options.device);
  while (outputs.size() < devices.size()) outputs.emplace_back(output_for(outputs.size())).check();

  SharedProgress progress(devices.size());
  std::mutex delivering;
  ExitStatus worst = ExitStatus::fine;
  parallel_for(devices.size(), static_cast<int>(devices.size()), [&](std::size_t card) {
    const auto give_up = [&](ExitStatus status, const std::exception& error) {
      if (!all_cards) throw;
      progress.update(card, 1);
      progress.log(card, error.what());
      const std::scoped_lock lock(delivering);
      worst = std::max(worst, status);
    };
    try {
      const int share = std::max(1, static_cast<int>(jobs / std::ssize(devices)));
      CardSweep sweep(options, workloads, open_and_announce(devices[card], share), outputs[card],
                      progress, card);
      sweep.run(stop);
      const std::scoped_lock lock(delivering);
      worst = std::max(worst, sweep.deliver());
    } catch (const Inconclusive& error) {
      give_up(ExitStatus::inconclusive, error);
    } catch (const Fault& error) {
      give_up(ExitStatus::fault, error);
    }
  });
  return worst;
}

}  // namespace

Command run_command(CLI::App& app) {
  Command command(app, "run",
                  "Sweep batch size and run length on a card, and print its safe settings");
  const auto options = std::make_shared<RunOptions>();
  add_sweep_options(command, options->sweep);
  command.flag("--resume", options->resume,
               "Go on from the cells that an earlier run with this --out finished");
  command.option("--time-limit", "TIME", options->time_limit,
                 "Stop after this long, such as 2h, with what is finished");
  command.option("--shard", "I/N", options->shard,
                 "Run every Nth cell (default: as a Slurm array or an Indexed Job says)");
  command.option("-j,--jobs", "N", options->jobs, "Simulated trials at once (default: all cores)");
  add_cell_options(command, options->cells, true);
  add_device_options(command, options->device);
  options->output.add_options(command);
  command.examples(
      "  oombench run\n"
      "  oombench run -d sim:a100-80gb -w resnet50 --precision fp32 --precision amp\n"
      "  oombench run -w model.onnx -p sizes=images.csv\n"
      "  oombench run --preset standard --time-limit 2h --out result.json --resume\n"
      "  oombench run -w mask-rcnn -p max_side=0 --steps 1000,100000 --out result.json");
  command.on_run([options] { return run(*options); });
  return command;
}

}  // namespace oombench
