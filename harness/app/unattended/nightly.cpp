#include "harness/app/unattended/nightly.hpp"

#include <fmt/chrono.h>
#include <unistd.h>

#include <fstream>

#include "harness/app/sweep/selftest.hpp"
#include "harness/app/sweep/stop_request.hpp"
#include "harness/base/child_process.hpp"
#include "harness/base/file_lock.hpp"
#include "harness/base/files.hpp"
#include "harness/documents/reading.hpp"
#include "harness/output/exports/comparison.hpp"
#include "harness/output/terminal/phrases.hpp"
#include "harness/output/terminal/terminal.hpp"

namespace oombench::app {
namespace {

namespace fs = std::filesystem;
using enum ExitStatus;

/// How one step of a night ended.
struct Step {
  ExitStatus status = fault;
  std::string error{};  ///< Empty unless it ended without its result.
};

class Night {
 public:
  Night(const NightRequest& request, fs::path report, std::string stamp,
        const std::function<void(const std::string&)>& show)
      : state_(request.state),
        report_(std::move(report)),
        stamp_(std::move(stamp)),
        show_(show),
        plan_(request.plan()) {
    plan_.sweep.result_file = report_ / "result.json";
  }

  NightVerdict run() {
    if (!plan_.sweep.devices.front().is_simulated()) {
      if (auto failure = selftest()) return unless_interrupted(*failure);
    }
    NightVerdict verdict = sweep_and_compare();
    if (verdict.status == finding && comparison_ && comparison_->only_slower)
      verdict = confirm_slowdown();
    if (StopRequest::by_signal()) return unless_interrupted(verdict);
    if (card_.empty()) return verdict;
    if (plan_.benchmark) benchmark(verdict);
    if (plan_.publishes && !StopRequest::by_signal()) publish(verdict);
    return verdict;
  }

  [[nodiscard]] const std::optional<ComparisonDocument>& comparison() const { return comparison_; }

 private:
  static NightVerdict unless_interrupted(const NightVerdict& verdict) {
    return StopRequest::by_signal() && verdict.status != finding
               ? NightVerdict{inconclusive, "interrupted"}
               : verdict;
  }

  /// Gives `work` the file NAME.log, where an error that ends it goes too.
  Step step(const std::string& name,
            const std::function<ExitStatus(std::ostream& log)>& work) const {
    std::ofstream log(report_ / (name + ".log"));
    log << std::unitbuf;
    try {
      return {work(log)};
    } catch (const std::exception& error) {
      log << "oombench: " << error.what() << '\n';
      return {exit_status_of(error), error.what()};
    }
  }

  std::optional<NightVerdict> selftest() const {
    std::string failure;
    const Step done = step("selftest", [&](std::ostream& /*log*/) {
      const SelfTestDocument document = plan_.run_selftest(plan_.sweep.devices.front());
      for (const Check& check : document.checks) {
        if (check.verdict == Verdict::fail && failure.empty())
          failure = check.name + ": " + check.detail;
      }
      if (!failure.empty()) show_(output::to_terminal_text(document));
      write_file_whole(report_ / "selftest.json", to_json_text(document));
      write_file_whole(report_ / "selftest.txt", output::to_terminal_text(document));
      return exit_status_of(document);
    });
    if (done.status == fine) return std::nullopt;
    return {
        {done.status, "the selftest did not pass: " + (failure.empty() ? done.error : failure)}};
  }

  NightVerdict sweep_and_compare() {
    comparison_.reset();
    card_.clear();
    std::optional<RunDocument> result;
    const Step swept = step("run", [&](std::ostream& log) {
      return plan_.run_sweep(
          plan_.sweep,
          {[](double /*share*/) {}, [&](const std::string& line) { log << line << '\n'; },
           [&](const RunDocument& document) { result = document; }});
    });
    if (!result)
      return {swept.error.empty() ? fault : swept.status,
              "the sweep left no result: " + swept.error};

    card_ = card_file_name(*result);
    const fs::path kept = state_.root() / "history" / card_ / (stamp_ + ".json");
    write_with_folders(kept, to_json_text(*result));
    write_file_whole(report_ / "run.txt", output::details_text(*result));
    const NightVerdict verdict = is_there(state_.baseline_of(card_))
                                     ? compare_with_baseline(*result, swept.status)
                                     : without_baseline(*result, swept.status, kept);
    return unsafe_production_batch(*result).value_or(verdict);
  }

  [[nodiscard]] std::optional<NightVerdict> unsafe_production_batch(
      const RunDocument& result) const {
    for (const CellResult& cell : result.cells) {
      if (!rules_out(cell, plan_.production_batch.value_or(0))) continue;
      return {{finding, fmt::format("batch {} of {} is not safe on {}; its safe batch is {}",
                                    *plan_.production_batch, output::cell_label(cell), card_,
                                    cell.safe.back().batch)}};
    }
    return std::nullopt;
  }

  NightVerdict without_baseline(const RunDocument& result, ExitStatus sweep_status,
                                const fs::path& kept) {
    show_(output::to_terminal_text(result));
    if (sweep_status != fine)
      return {sweep_status, card_ + " has no baseline, and this sweep is incomplete"};
    if (plan_.production_batch)
      return {fine, fmt::format("batch {} is safe on {}, which has no baseline",
                                *plan_.production_batch, card_)};
    return {
        inconclusive,
        fmt::format("{} has no baseline. To accept this result: {} nightly --dir {} --accept {}",
                    card_, shell_word((program_folder() / "oombench").string()),
                    shell_word(state_.root().string()), shell_word(kept.string()))};
  }

  /// A regression is reported whatever else went wrong. Otherwise the worst trouble is.
  NightVerdict compare_with_baseline(const RunDocument& result, ExitStatus sweep_status) {
    const Step compared = step("comparison", [&](std::ostream& /*log*/) {
      const auto& document = comparison_.emplace(
          compare({read_run(state_.baseline_of(card_))}, {result}, plan_.tolerances));
      show_(output::to_terminal_text(document));
      write_file_whole(report_ / "comparison.txt", output::to_terminal_text(document));
      write_file_whole(report_ / "comparison.json", to_json_text(document));
      write_file_whole(report_ / "comparison.md", output::to_markdown(document));
      write_file_whole(report_ / "comparison.xml", output::to_junit(document));
      write_file_whole(report_ / "comparison.prom", output::to_prometheus(document));
      return exit_status_of(document.verdict);
    });
    if (comparison_ && comparison_->verdict == Gate::regression)
      return {finding, card_ + " is worse than its baseline"};
    if (!compared.error.empty())
      return {compared.status, "the comparison failed: " + compared.error};
    if (sweep_status != fine) return {sweep_status, "the sweep of " + card_ + " is incomplete"};
    if (compared.status != fine)
      return {inconclusive, card_ + " could not be compared in full with its baseline"};
    return {fine, card_ + " is no worse than its baseline"};
  }

  NightVerdict confirm_slowdown() {
    show_("Only speed fell. Sweeping once more.\n");
    fs::create_directory(report_ / "first");
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(report_), {})) {
      if (file.stem() == "run" || file.stem() == "result" || file.stem() == "comparison")
        fs::rename(file, report_ / "first" / file.filename());
    }
    const NightVerdict again = sweep_and_compare();
    if (again.status == fine) return {fine, again.reason + "; a slowdown did not repeat"};
    if (again.status == finding) return {finding, again.reason + ", in two sweeps"};
    return {again.status, "a slowdown was neither confirmed nor cleared: " + again.reason};
  }

  /// Its figures are kept and not judged, so only a fault counts against the card.
  void benchmark(NightVerdict& verdict) {
    plan_.benchmark->result_file = report_ / "bench.json";
    const auto status = run_to_log(words_of(*plan_.benchmark, program_folder()), {},
                                   report_ / "bench.log", StopRequest::by_signal);
    if (status == 0) return;
    show_("The benchmark did not finish; see bench.log.\n");
    if (status == static_cast<int>(fault)) verdict.withdraw_pass("the benchmark had a fault");
  }

  void publish(NightVerdict& verdict) const {
    const Step done = step("publish", [&](std::ostream& log) {
      write_file_whole(report_ / "publish.txt",
                       state_.publish([&](const std::string& line) { log << line << '\n'; }));
      return fine;
    });
    if (done.status == fine)
      return show_("Published " + printable((state_.root() / "site").string()) + "\n");
    if (done.status == inconclusive) return show_("Nothing was published: " + done.error + "\n");
    show_("Publishing failed: " + done.error + "\n");
    verdict.withdraw_pass("publishing failed: " + done.error);
  }

  const StateFolder& state_;
  fs::path report_;
  std::string stamp_;
  const std::function<void(const std::string&)>& show_;
  NightPlan plan_;
  std::string card_;  ///< Empty while there is no result.
  std::optional<ComparisonDocument> comparison_;
};

/// Tries `save` again after `verdict` has lost its pass. What an earlier night left in `file` is
/// removed first, which makes room on a full disk; and no file is better than one that says 0.
void save_or_remove(const fs::path& file, NightVerdict& verdict,
                    const std::function<void()>& save) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    try {
      return save();
    } catch (const Fault& error) {
      verdict.withdraw_pass(error.what());
      ::unlink(file.c_str());
    }
  }
}

}  // namespace

SelfTestDocument NightPlan::selftest_until_stopped(const gpu::DeviceRequest& device) {
  const engine::Target target = gpu::open_target(device, available_cores());
  target.runner->stop_when(StopRequest::by_signal);
  return app::run_selftest(target, {});
}

ExitStatus run_night(const NightRequest& request,
                     const std::function<void(const std::string&)>& show) {
  const fs::path& root = request.state.root();
  std::string device = request.device;
  device.at(device.find(':')) = '-';
  device = file_name_for(device);
  // Hosts can share the folder, and each has a cuda:0.
  const fs::path slot = fs::path(file_name_for(host_name())) / device;
  const std::string stamp =
      fmt::format("{:%Y-%m-%dT%H%M%SZ}-{}", fmt::gmtime(std::time(nullptr)), ::getpid());
  const fs::path report =
      fs::absolute(request.report_folder.value_or(root / "nights" / slot / stamp));
  std::error_code error;
  fs::create_directories((root / "locks" / slot).parent_path(), error);
  const FileLock lock(root / "locks" / slot,
                      "another night is still running on " + printable(request.device));
  if (is_there(report)) throw UsageError("--report must be a new folder");
  const StopRequest catching_signals;

  NightVerdict verdict;
  std::optional<Night> night;
  try {
    if (fs::create_directories(report, error); error) {
      const std::string problem =
          fmt::format("cannot make {}: {}", in_quotes(report.string()), error.message());
      if (error.value() == ENOSPC || error.value() == EDQUOT) throw Fault(problem);
      throw UsageError(problem);
    }
    verdict = night.emplace(request, report, stamp, show).run();
  } catch (const std::exception& failure) {
    verdict = {exit_status_of(failure), failure.what()};
  }

  const fs::path metrics = root / "metrics" / (slot.string() + ".prom");
  const auto save_verdict = [&] {
    save_or_remove(report / "verdict", verdict, [&] { verdict.save_in(report); });
  };
  save_verdict();
  const ExitStatus saved = verdict.status;
  save_or_remove(metrics, verdict, [&] {
    write_with_folders(metrics, output::night_metrics(device, verdict.status,
                                                      night ? night->comparison() : std::nullopt));
  });
  if (verdict.status != saved) save_verdict();
  show(fmt::format("{}\nLogs and reports: {}\n", verdict.text(), printable(report.string())));
  return verdict.status;
}

Invocation benchmark_of(const RunRequest& sweep) {
  const gpu::DeviceRequest& device = sweep.devices.front();
  const engine::Cell& first = sweep.cells.at(0);
  Invocation benchmark{
      .use = Invocation::Use::benchmark,
      .device = device.name,
      .cell = {.allocator = first.request.allocator ? first.settings.allocator : "",
               .precision = first.settings.precision,
               .workspace = first.request.workspace ? first.settings.workspace : "",
               .leak_bytes = first.settings.leak_bytes,
               .co_tenant_bytes = first.settings.co_tenant_bytes},
      .steps = {sweep.settings.steps.front()},
      .capacity_bytes = device.capacity_bytes,
      .compute = name_of(device.compute),
      .addresses = name_of(device.addresses),
      .timeout_seconds = device.timeout_seconds,
      .libraries_from = device.libraries_from};
  for (const gpu::Hazard hazard : device.allowed) benchmark.allowed.push_back(name_of(hazard));
  for (const engine::Cell& cell : sweep.cells) {
    const bool is_new =
        benchmark.workloads.empty() || benchmark.workloads.back() != cell.settings.workload;
    if (!is_new || cell.request.precision != first.request.precision) continue;
    benchmark.workloads.push_back(cell.settings.workload);
    benchmark.cell.parameters.insert(cell.request.parameters.begin(),
                                     cell.request.parameters.end());
  }
  return benchmark;
}

}  // namespace oombench::app
