#include "harness/app/sweep/recorded_script.hpp"

#include <fmt/core.h>

#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/trial/demand.hpp"
#include "harness/pytorch/real_card.hpp"
#include "harness/pytorch/script_workload.hpp"
#include "workloads/frameworks/recorded/recorded.hpp"

namespace oombench::app {
namespace {

using pytorch::Execution;

constexpr std::int64_t kProbeSteps = 4;
constexpr std::int64_t kFewestSteps = 3;
constexpr std::int64_t kLargerProbe = 5;

/// At a prime batch, a size that grows is seldom one that the probes saw.
std::int64_t prime_from(std::int64_t number) {
  const auto is_prime = [](std::int64_t candidate) {
    for (std::int64_t factor = 2; factor * factor <= candidate; ++factor) {
      if (candidate % factor == 0) return false;
    }
    return true;
  };
  while (!is_prime(number)) ++number;
  return number;
}

bool is_usable(const Execution& run) {
  return !run.result.failure && run.result.steps_completed >= kFewestSteps;
}

/// The bytes that grow with the batch, of all that a step allocates: the least and the most.
std::pair<double, double> growing_bytes_per_sample(const Recording& recording) {
  std::vector<double> totals;
  for (const Recording::Events& step : recording.later_steps) {
    double& total = totals.emplace_back();
    for (const RecordedEvent& event : step) {
      if (event.grows && event.kind != RecordedEvent::Kind::convolve)
        total += static_cast<double>(event.bytes) / static_cast<double>(recording.batch);
    }
  }
  const auto [least, most] = std::minmax_element(totals.begin(), totals.end());
  return {*least, *most};
}

}  // namespace

RecordedScript::RecordedScript(engine::Cell cell, const engine::Target& target,
                               std::optional<std::int64_t> batch, std::int64_t seed)
    : cell_(target.adopt(std::move(cell))), target_(target), batch_(batch), seed_(seed) {}

engine::Cell RecordedScript::cell() {
  auto workload = std::make_shared<Workload>(*cell_.request.workload);
  workload->script.value().record = [this](const Arguments& given) {
    return recording(given.values);
  };
  engine::CellRequest request = cell_.request;
  request.workload = std::move(workload);
  return engine::make_cell(request);
}

pytorch::ExecutionRequest RecordedScript::request_for(const ParameterValues& values,
                                                      std::int64_t batch,
                                                      std::int64_t steps) const {
  return {.script = cell_.request.workload->script.value(),
          .values = values,
          .allocator = cell_.spec.allocator,
          .card = target_.place(cell_.spec, 0).device,
          .real_card = target_.real ? std::optional(pytorch::cuda_name_of(target_.provenance))
                                    : std::nullopt,
          .batch = batch,
          .seed = seed_,
          .steps = steps};
}

Execution RecordedScript::execute(const ParameterValues& values, std::int64_t batch,
                                  std::int64_t seed, std::int64_t steps,
                                  double taken_percent) const {
  pytorch::ExecutionRequest request = request_for(values, batch, steps);
  request.seed = seed;
  request.card.headroom_percent = taken_percent;
  return pytorch::execute(request, [this] { target_.runner->stop_if_asked(); });
}

// The virtual card is given ample memory, so that even a step that would not fit is seen whole.
Execution RecordedScript::traced(const ParameterValues& values, std::int64_t batch,
                                 std::int64_t steps) const {
  constexpr Bytes kAmpleBytes = 8192 * kGiB;
  pytorch::ExecutionRequest request = request_for(values, batch, steps);
  request.is_traced = true;
  if (!target_.real) {
    request.card.capacity_bytes = kAmpleBytes;
    request.allocator = {};
  }
  return pytorch::execute(request, [this] { target_.runner->stop_if_asked(); });
}

std::vector<Execution> RecordedScript::probe(const ParameterValues& values) const {
  const bool takes_batch = pytorch::has_placeholder(cell_.settings.command, "batch");
  const std::vector<std::int64_t> batches =
      takes_batch ? std::vector<std::int64_t>{2, kLargerProbe} : std::vector<std::int64_t>{1};
  std::vector<Execution> runs(batches.size());
  const auto run_all = [&](int jobs) {
    parallel_for(runs.size(), jobs,
                 [&](std::size_t i) { runs[i] = traced(values, batches[i], kProbeSteps); });
  };
  const int jobs = target_.real || !takes_batch ? 1 : target_.jobs;
  try {
    run_all(jobs);
  } catch (const UsageError&) {
    if (jobs == 1) throw;
    run_all(1);  // Two copies of a script can get in each other's way, as on torchrun's port.
  }
  if (takes_batch && !is_usable(runs.back())) runs = {traced(values, 1, kProbeSteps), runs.front()};
  if (runs.front().result.failure)
    throw Inconclusive("the script runs out of memory at batch 1, so it cannot be recorded here");
  if (!is_usable(runs.front())) {
    throw UsageError(fmt::format("the script ended after {} steps, and at least {} are needed",
                                 runs.front().result.steps_completed, kFewestSteps));
  }
  std::erase_if(runs, [](const Execution& run) { return !is_usable(run); });
  return runs;
}

engine::TrialSpec RecordedScript::spec_for(const Recording& recording) const {
  engine::TrialSpec spec = target_.place(cell_.spec, 0);
  spec.job = std::make_shared<const Job>(recorded_job(std::make_shared<Recording>(recording)));
  spec.steps = engine::short_probe(1).steps;
  return spec;
}

RecordedScript::Entry RecordedScript::record(const ParameterValues& values) const {
  const std::vector<Execution> probes = probe(values);
  const auto fixed_sizes = pytorch::common_sizes(probes.front().trace, probes.back().trace);
  const auto recording_of = [&](const Execution& run) {
    Recording recording = pytorch::recording_of(run.trace, fixed_sizes);
    recording.largest_batch = probes.size() > 1 ? kLargestScriptBatch : 1;
    return recording;
  };
  const Recording small = recording_of(probes.back());
  const double least_per_sample = growing_bytes_per_sample(small).first;
  if (probes.size() > 1 && growing_bytes_per_sample(small).second == 0)
    throw UsageError("the script's use of the card does not change with {batch}");
  const auto could_fit = [&](const Recording& recording) {
    return engine::largest_batch_to_try(spec_for(recording));
  };

  const auto steps = std::get<std::int64_t>(values.at(pytorch::kExecutedStepsKey));
  std::int64_t batch = batch_.value_or(prime_from(std::max(could_fit(small), small.batch)));
  for (bool may_rise = !batch_;;) {
    if (probes.size() == 1) batch = 1;
    Execution run = traced(values, batch, steps);
    // A real card may not hold that batch, and the script's data may not fill it.
    std::optional<Recording> recording;
    if (is_usable(run)) recording = recording_of(run);
    if (!recording || growing_bytes_per_sample(*recording).second < 0.9 * least_per_sample) {
      if (batch > small.batch) {
        batch = std::max(small.batch, run.result.failure ? batch * 7 / 8 : batch / 4);
        may_rise = false;
        continue;
      }
      if (!recording) return {std::make_shared<Recording>(small), probes.back()};
    }
    // Small batches can overstate what a sample takes, as when every one of them is padded alike.
    const std::int64_t larger = could_fit(*recording);
    if (!std::exchange(may_rise, false) || larger <= batch + batch / 4) {
      run.trace = {};
      return {std::make_shared<Recording>(std::move(*recording)), std::move(run)};
    }
    batch = prime_from(larger);
  }
}

RecordedScript::Entry& RecordedScript::entry_for(const ParameterValues& values) {
  const std::scoped_lock lock(mutex_);
  if (!entries_.contains(values)) entries_.emplace(values, record(values));
  return entries_.at(values);
}

std::shared_ptr<const Recording> RecordedScript::recording(const ParameterValues& values) {
  return entry_for(values).recording;
}

const Execution& RecordedScript::recorded_run(const ParameterValues& values) {
  return entry_for(values).run;
}

void RecordedScript::lower_largest_batch(const ParameterValues& values, std::int64_t batch) {
  Entry& entry = entry_for(values);
  auto lowered = std::make_shared<Recording>(*entry.recording);
  lowered->largest_batch = std::min(lowered->largest_batch, batch);
  entry.recording = std::move(lowered);
}

}  // namespace oombench::app
