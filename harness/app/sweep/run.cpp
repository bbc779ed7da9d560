#include "harness/app/sweep/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "harness/app/sweep/checkpoint.hpp"
#include "harness/app/sweep/result_file.hpp"
#include "harness/app/sweep/stop_request.hpp"
#include "harness/app/sweep/sweep.hpp"
#include "harness/base/files.hpp"
#include "harness/output/terminal/terminal.hpp"

namespace oombench::app {
namespace {

/// One observer for the sweeps of all cards.
class SharedObserver {
 public:
  SharedObserver(const RunObserver& observer, const std::vector<gpu::DeviceRequest>& devices)
      : observer_(observer), devices_(devices), shares_(devices.size()) {}

  void update(std::size_t card, double share) {
    const std::scoped_lock lock(mutex_);
    shares_[card] = share;
    observer_.on_progress(std::reduce(shares_.begin(), shares_.end()) /
                          static_cast<double>(shares_.size()));
  }
  void log(std::size_t card, const std::string& line) {
    const std::scoped_lock lock(mutex_);
    observer_.on_line(devices_.size() > 1 ? printable(devices_[card].name) + ": " + line : line);
  }
  void deliver(const RunDocument& document) {
    const std::scoped_lock lock(mutex_);
    observer_.on_result(document);
  }

 private:
  const RunObserver& observer_;
  const std::vector<gpu::DeviceRequest>& devices_;
  std::mutex mutex_;
  std::vector<double> shares_;
};

/// The sweep of one card, from its checkpoint to its result.
class CardSweep {
 public:
  CardSweep(const RunRequest& request, engine::Target target, const std::optional<ResultFile>& file,
            SharedObserver& observer, std::size_t card)
      : target_(std::move(target)),
        file_(file),
        observer_(observer),
        card_(card),
        cells_(request.cells),
        extras_(request.extras),
        document_(begin_sweep(cells_, target_, request.settings, request.shard)) {
    for (const std::string& notice : target_.notices) log(notice);
    if (file_ && !is_stream(file_->path())) checkpoint_.emplace(file_->path());
    if (request.resume && checkpoint_) document_ = checkpoint_->resume(document_);
    checkpoint_is_foreign_ = !request.resume && checkpoint_ && checkpoint_->exists();
    if (checkpoint_is_foreign_)
      log("An earlier run left a checkpoint. This run starts afresh; --resume goes on from it.");
  }

  void run(const StopRequest& stop) {
    if (finished() > 0)
      log(fmt::format("Resuming after {} of {} cells.", finished(), document_.cells.size()));
    continue_sweep(document_, cells_, target_,
                   {[&](double share) { observer_.update(card_, share); },
                    [&](const CellResult& cell) { on_cell(cell); },
                    [&](double seconds) { announce(seconds); }, [&] { return stop.is_made(); }},
                   extras_);
    observer_.update(card_, 1);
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
    write_each({[&] { save_result(); }, [&] { observer_.deliver(document_); }});
    return exit_status_of(document_);
  }

 private:
  [[nodiscard]] std::size_t finished() const {
    return document_.cells.size() - document_.missing.size();
  }
  void log(const std::string& line) const { observer_.log(card_, line); }

  void announce(double seconds) const {
    if (cells_.front().request.workload->script) {
      return log(fmt::format("Running the script {} on {}.",
                             document_.settings.search.empty()
                                 ? "about four times"
                                 : "three times for each of 10 to 20 values",
                             printable(target_.device())));
    }
    const std::size_t count = document_.missing.size();
    const bool asks_cudnn =
        target_.adopt(cells_.front()).spec.workspace == engine::WorkspaceKind::cudnn;
    log(fmt::format("Sweeping {} {} on {}, up to {} steps. Expect about {}{}.{}", count,
                    count == 1 ? "cell" : "cells", printable(target_.device()),
                    with_commas(document_.settings.steps.back()),
                    format_duration(std::max(seconds, 1.0)),
                    target_.real ? " of simulation, and then the card's own trials" : "",
                    asks_cudnn ? " Asking cuDNN about new shapes can add many minutes; its answers "
                                 "are kept for later runs."
                               : ""));
  }

  void on_cell(const CellResult& cell) {
    save_checkpoint();
    log(fmt::format("[{}/{}] {}", finished(), document_.cells.size(),
                    output::summary_line(cell, document_.settings)));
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

  void save_result() {
    if (checkpoint_) tell_of_copy(checkpoint_->keep_earlier_result(document_));
    if (file_) file_->save(to_json_text(document_));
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

  engine::Target target_;
  const std::optional<ResultFile>& file_;
  SharedObserver& observer_;
  std::size_t card_;
  const std::vector<engine::Cell>& cells_;
  Extras extras_;
  RunDocument document_;
  std::optional<Checkpoint> checkpoint_;
  bool checkpoint_is_foreign_ = false;
};

/// "0" for cuda:0, "t4" for sim:t4, and "mine" for sim:cards/mine.json.
std::string short_name_of(const gpu::DeviceRequest& device) {
  return std::filesystem::path(device.name.substr(device.name.find(':') + 1)).stem();
}

std::optional<ResultFile> result_file_for(const RunRequest& request, const std::string& card) {
  if (!request.result_file) return std::nullopt;
  std::filesystem::path path = *request.result_file;
  if (request.has_several_cards())
    path.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), card, path.extension().string()));
  return ResultFile(path);
}

/// Each once, in the order given.
std::vector<gpu::DeviceRequest> devices_of(const RunRequest& request) {
  std::vector<gpu::DeviceRequest> devices;
  std::set<std::string> names;
  for (const gpu::DeviceRequest& given : request.devices) {
    for (const gpu::DeviceRequest& device : gpu::each_device(given)) {
      if (names.insert(device.name).second) devices.push_back(device);
    }
  }
  return devices;
}

/// A search of values takes many more trials than one of batches, so a real card is only probed.
engine::Target target_for(const RunRequest& request, const gpu::DeviceRequest& device, int jobs) {
  engine::Target target = gpu::open_target(device, jobs);
  if (!target.real || request.settings.search.empty()) return target;
  engine::Target simulated = target.simulated_with(target.setup.capacity_bytes);
  simulated.notices = {"--search simulates this card, from what was just probed."};
  return simulated;
}

}  // namespace

ExitStatus run(const RunRequest& request, const RunObserver& observer) {
  const StopRequest stop(request.time_limit_seconds);
  if (request.result_file && request.devices.front().is_all_cards())
    result_file_for(request, "0");  // A bad path is refused before the cards are listed.
  const std::vector<gpu::DeviceRequest> devices = devices_of(request);
  std::vector<std::optional<ResultFile>> files;
  std::set<std::string> names;
  for (const gpu::DeviceRequest& device : devices) {
    std::string name = short_name_of(device);
    while (!names.insert(name).second) name += "-again";
    files.push_back(result_file_for(request, name));
  }

  SharedObserver shared(observer, devices);
  std::vector<ExitStatus> statuses(devices.size() + 1, ExitStatus::fine);
  const bool all_simulated =
      std::all_of(devices.begin(), devices.end(), std::mem_fn(&gpu::DeviceRequest::is_simulated));
  const int at_once = all_simulated ? 1 : static_cast<int>(devices.size());
  parallel_for(devices.size(), at_once, [&](std::size_t card) {
    try {
      CardSweep sweep(request,
                      target_for(request, devices[card], std::max(1, request.jobs / at_once)),
                      files[card], shared, card);
      sweep.run(stop);
      statuses[card] = sweep.deliver();
    } catch (const std::exception& error) {
      statuses[card] = exit_status_of(error);
      if (!request.has_several_cards() || statuses[card] == ExitStatus::usage ||
          (all_simulated && StopRequest::by_signal()))
        throw;
      shared.update(card, 1);
      shared.log(card, error.what());
    }
  });
  return *std::max_element(statuses.begin(), statuses.end());
}

}  // namespace oombench::app
