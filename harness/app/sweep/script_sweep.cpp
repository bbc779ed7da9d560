#include "harness/app/sweep/script_sweep.hpp"

#include <fmt/core.h>

#include "harness/app/sweep/script_notes.hpp"
#include "harness/base/clock.hpp"
#include "harness/engine/diagnosis/failure_report.hpp"
#include "harness/engine/search/value_search.hpp"
#include "harness/pytorch/script_workload.hpp"

namespace oombench::app {
namespace {

/// It has not been recorded, so a script that shuffles by its seed meets other data.
constexpr std::int64_t kConfirmingSeed = 1;
constexpr int kMostDisagreements = 6;

std::int64_t steps_to_execute(const CellSettings& cell, std::int64_t wanted) {
  return std::min(wanted, std::get<std::int64_t>(cell.parameters.at(pytorch::kExecutedStepsKey)));
}

/// A simulation of the card, which stops when the work on the card does.
engine::Target simulation_of(const engine::Target& target) {
  engine::Target simulation = target.simulated_with(target.setup.capacity_bytes);
  simulation.runner->stop_when([&target] {
    target.runner->stop_if_asked();
    return false;
  });
  return simulation;
}

void describe_run(CellSettings& cell, RecordedScript& script, const ParameterValues& values,
                  engine::TrialSpec spec, const engine::Target& target) {
  const pytorch::Execution& recorded = script.recorded_run(values);
  spec.batch = std::max<std::int64_t>(spec.batch, 1);
  cell.versions = recorded.versions;
  for (const std::string& note : script_notes(recorded, spec, !target.real))
    cell.notes.push_back(note);
}

class ScriptSweep {
 public:
  ScriptSweep(const engine::Cell& cell, const engine::Target& target, const SweepSettings& settings)
      : target_(target), settings_(settings), script_(cell, target, settings.batch) {}

  CellResult run(Extras extras) {
    const Stopwatch stopwatch;
    const std::string started_at = utc_now();
    const engine::Target simulation = simulation_of(target_);
    extras.smallest_card = false;  // A recording is of one card's kernels.
    CellResult result;
    do {
      result = sweep_cell(script_.cell(), simulation, *simulation.runner, settings_, extras, {});
    } while (!confirm(result));
    result.disagreements = disagreements_;
    if (result.safe.empty()) return result;

    const SafeBatch& longest = result.safe.back();
    engine::Cell cell = script_.cell();
    if (longest.value) cell = engine::with_value(cell, settings_.search, *longest.value);
    engine::TrialSpec spec = target_.place(cell.spec, 0);
    spec.batch = longest.batch;
    describe_run(result, script_, cell.settings.parameters, spec, target_);
    if (longest.batch == kLargestScriptBatch)
      result.notes.emplace_back("No larger batch of a script is tried.");
    if (longest.value) {
      result.notes.push_back(
          fmt::format("A script is tried only at values up to 3% apart, so a slightly larger {} "
                      "may be safe too.",
                      settings_.search));
    }
    if (unconfirmed_batch_) {
      result.notes.push_back(fmt::format(
          "The script ended before its third step at batch {}, so that batch is only simulated. It "
          "may have too little data for it.",
          *unconfirmed_batch_));
    }
    if (!target_.real || unconfirmed_batch_) return result;
    result.source = target_.provenance.source;
    result.timing = {started_at, stopwatch.seconds()};
    result.notes.emplace_back("The card ran the safe batches. The max batch is simulated.");
    return result;
  }

 private:
  /// False if the script has run out of memory, so that the search must begin again, lower down.
  bool confirm(CellResult& result) {
    // As in `verify`, the virtual card loses most of the headroom. A real one has its own
    // surprises.
    const double taken_percent = target_.real ? 0 : settings_.headroom_percent * 4 / 5;
    unconfirmed_batch_.reset();
    for (auto safe = result.safe.rbegin(); safe != result.safe.rend(); ++safe) {
      if (safe->batch == 0) continue;
      ParameterValues values = result.parameters;
      if (safe->value) values[settings_.search] = *safe->value;
      const auto [entry, is_new] = runs_.try_emplace({values, safe->batch});
      TrialResult& run = entry->second;
      if (is_new) {
        run = script_
                  .execute(values, safe->batch, kConfirmingSeed,
                           steps_to_execute(result, safe->steps), taken_percent)
                  .result;
      }
      safe->steps_computed = std::min(run.steps_completed, safe->steps);
      safe->seeds_simulated = true;
      if (!run.failure) {
        if (run.steps_completed < std::min(engine::kFirstStepsComputed, safe->steps))
          unconfirmed_batch_ = safe->batch;
        continue;
      }
      disagreements_.push_back(
          {safe->batch, kConfirmingSeed, taken_percent, {}, run.failure->step});
      if (std::ssize(disagreements_) > kMostDisagreements) {
        result.outcome = Outcome::unsupported;
        result.message = "the script keeps running out of memory where its recording does not";
        result.safe.clear();
        return true;
      }
      // Each failure costs twice as much as the one before, from 2% on.
      const std::int64_t percent = std::int64_t{1} << disagreements_.size();
      script_.lower_largest_batch(values, safe->batch - 1 - safe->batch * percent / 100);
      return false;
    }
    return true;
  }

  const engine::Target& target_;
  const SweepSettings& settings_;
  RecordedScript script_;
  std::map<std::pair<ParameterValues, std::int64_t>, TrialResult> runs_;
  std::vector<Disagreement> disagreements_;
  std::optional<std::int64_t> unconfirmed_batch_;
};

}  // namespace

CellResult sweep_script(const engine::Cell& cell, const engine::Target& target,
                        const SweepSettings& settings, Extras extras) {
  return ScriptSweep(cell, target, settings).run(extras);
}

TrialDocument run_script_trial(RecordedScript& script, const TrialRequest& request,
                               const engine::Target& target) {
  const engine::Cell cell = script.cell();
  const ParameterValues& values = cell.settings.parameters;
  const engine::TrialSpec spec = spec_of(cell, request, target);
  TrialDocument document = run_single_trial(cell, request, simulation_of(target));
  describe_run(document, script, values, spec, target);
  // These ask about the recording, since the script cannot be made to do them.
  if (request.finds_min_capacity || request.planted || request.workspace_draw > 0 ||
      request.lasting_blocks != engine::LastingBlocks::usual || cell.settings.leak_bytes > 0)
    return document;

  const TrialResult run =
      script
          .execute(values, request.batch, request.seed,
                   steps_to_execute(cell.settings, request.steps), request.headroom_percent)
          .result;
  document.steps_computed = run.steps_completed;
  const bool is_whole = run.failure || run.steps_completed == request.steps;
  if (!is_whole) return document;

  // The simulation explains a failure only if it has one too.
  std::optional<Failure> failure = run.failure;
  if (failure && document.failure) {
    const Failure own = std::exchange(*failure, *document.failure);
    std::tie(failure->step, failure->phase, failure->layer, failure->request_bytes,
             failure->requested_bytes, failure->allocated_bytes, failure->reserved_bytes) =
        std::tie(own.step, own.phase, own.layer, own.request_bytes, own.requested_bytes,
                 own.allocated_bytes, own.reserved_bytes);
  } else if (failure) {
    failure->reproduce = engine::reproduce_command(cell.settings, target, spec);
  }
  if (failure.has_value() != document.failure.has_value()) {
    document.any_length = false;
    document.history.reset();
    document.remedies.reset();
    document.growth.reset();
  }
  if (target.real) document.history.reset();  // It would pass for the card's.
  document.failure = failure;
  document.source = target.provenance.source;
  document.outcome = run.outcome;
  document.steps_completed = run.steps_completed;
  document.peak_requested_bytes = run.peak_requested_bytes;
  document.peak_allocated_bytes = run.peak_allocated_bytes;
  document.peak_reserved_bytes = run.peak_reserved_bytes;
  return document;
}

}  // namespace oombench::app
