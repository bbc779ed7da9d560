#include "harness/app/sweep/progress.hpp"

#include <algorithm>

#include "harness/base/clock.hpp"
#include "harness/base/parallel.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/search.hpp"
#include "harness/engine/search/settings.hpp"

namespace oombench::app {
namespace {

// What a search usually takes. The figures serve only the estimate of its time.
constexpr double kStepsUntilRepeat = 4;
constexpr double kPerturbedTrials = 14;
constexpr std::int64_t kPerturbedFixedTrials = 300;
constexpr std::int64_t kMostSmallerBatches = kBatchesAllTried + 1000;
constexpr double kUsualRemedies = 4;
constexpr double kValuesThatPass = 2;

double real(std::int64_t count) { return static_cast<double>(count); }

/// A leak leaves fewer batches to a longer run.
std::int64_t highest_batch(engine::TrialSpec spec, const SweepSettings& settings,
                           std::int64_t steps) {
  spec.steps = steps;
  return std::min(engine::largest_batch_to_try(spec), settings.batch.value_or(kLargestSize));
}

/// For a cell whose trials run all their steps.
double steps_of_search(const engine::TrialSpec& spec, const SweepSettings& settings) {
  const bool varies = input_varies(*spec.job);
  double total = 0;
  for (const std::int64_t steps : settings.steps) {
    const std::int64_t batch = highest_batch(spec, settings, steps);
    if (batch == 0) break;
    const std::int64_t trials =
        varies ? engine::trials_if_first_candidate_holds(settings, steps, spec.job->options.ranks)
               : batch;
    total += real(trials) * real(steps) +
             kPerturbedTrials * real(engine::steps_for_a_change(*spec.job, steps));
  }
  return total;
}

/// Of the same cell's limiting factor, remedies and survival curves.
double steps_of_changes(const Job& job, SweepSettings settings, Extras extras) {
  const bool varies = input_varies(job);
  const std::int64_t longest = settings.steps.back();
  const std::int64_t steps = engine::steps_for_a_change(job, longest);
  settings.risk_percent.reset();
  const std::int64_t seeds = varies ? engine::search_seed_count(settings, longest) : 1;
  const std::int64_t trials =
      varies ? engine::trials_if_first_candidate_holds(settings, steps, job.options.ranks)
             : engine::kNeighboursChecked + 2;
  const double one_change = (kPerturbedTrials + real(trials)) * real(steps);
  if (!extras.studies) return one_change;
  return (1 + kUsualRemedies) * one_change + (kUsualRemedies + real(seeds)) * real(longest);
}

double seconds_for(engine::TrialSpec spec, std::int64_t steps) {
  spec.steps = steps;
  const Stopwatch stopwatch;
  engine::simulate(spec);
  return stopwatch.seconds();
}

}  // namespace

SweepProgress::SweepProgress(const std::vector<engine::Cell>& cells, const engine::Target& target,
                             const SweepSettings& settings, Extras extras,
                             const SweepObserver& observer)
    : observer_(observer), shares_(cells.size()) {
  parallel_for(cells.size(), target.jobs, [&](std::size_t i) {
    if (cells[i].request.workload->script || (observer.should_stop && observer.should_stop()))
      return;
    estimate(shares_[i], target.place(cells[i].spec, headroom_of(settings, cells[i].settings)),
             settings, extras);
  });
  double seconds = 0;
  for (const Share& share : shares_) seconds += share.expected_steps * share.step_seconds;
  if (observer.on_estimate) observer.on_estimate(seconds / target.jobs);
}

void SweepProgress::estimate(Share& share, engine::TrialSpec spec, const SweepSettings& settings,
                             Extras extras) {
  constexpr std::int64_t kStepsTimed = 100;
  if (spec.workspace == engine::WorkspaceKind::cudnn)
    spec.workspace = engine::WorkspaceKind::estimate;
  if (spec.allocator.kind == engine::AllocatorKind::async) spec.allocator = {};
  const ExtraAllocations& kept = spec.job->options.extras;
  const std::int64_t batch = highest_batch(spec, settings, settings.steps.back());
  share.skips_steps = !input_varies(*spec.job) && !kept.leak();
  const double steps_until_repeat =
      kStepsUntilRepeat *
      real(std::clamp<std::int64_t>(kept.epoch_steps, 1, settings.steps.back()));
  share.expected_steps =
      share.skips_steps
          ? steps_until_repeat * real(std::min(batch, kMostSmallerBatches) + kPerturbedFixedTrials)
          : steps_of_search(spec, settings) + steps_of_changes(*spec.job, settings, extras);
  if (!settings.search.empty()) share.expected_steps *= kValuesThatPass;
  if (settings.batch && extras.smallest_card) share.expected_steps *= 2;

  spec.batch = std::max<std::int64_t>(batch * 3 / 4, 1);
  spec.shortcuts = true;
  spec.device.capacity_bytes = 8 * spec.device.usable_bytes();
  // A trial that soon repeats spends most of its time on compiling, and a long one hardly any.
  if (!share.skips_steps) seconds_for(spec, 1);
  share.step_seconds =
      seconds_for(spec, kStepsTimed) /
      (share.skips_steps ? std::min(steps_until_repeat, real(kStepsTimed)) : kStepsTimed);
}

void SweepProgress::add_steps(std::size_t cell, std::int64_t steps) {
  constexpr std::int64_t kReportEvery = 128;
  const std::int64_t counted = shares_[cell].skips_steps ? 1 : steps;
  const std::int64_t before = shares_[cell].done.fetch_add(counted);
  if (before / kReportEvery != (before + counted) / kReportEvery) report();
}

void SweepProgress::finish(std::size_t cell, const CellResult& result) {
  const std::scoped_lock lock(mutex_);
  shares_[cell].finished = true;
  if (observer_.on_cell) observer_.on_cell(result);
}

void SweepProgress::report() {
  const std::scoped_lock lock(mutex_);
  double done = 0;
  double left = 0;
  for (const Share& share : shares_) {
    const auto steps = static_cast<double>(share.done);
    done += steps * share.step_seconds;
    if (!share.finished)
      left +=
          std::max(share.expected_steps - steps, share.expected_steps / 20) * share.step_seconds;
  }
  if (observer_.on_progress) observer_.on_progress(done / (done + left));
}

}  // namespace oombench::app
