#include "harness/engine/diagnosis/remedies.hpp"

#include "harness/base/parallel.hpp"
#include "workloads/frameworks/adjustments.hpp"

#include "harness/engine/diagnosis/failure_report.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/simulated_search.hpp"
#include "harness/engine/trial/placed_program.hpp"

namespace oombench::engine {
namespace {

/// Under TensorFlow's allocator, the eager framework stands in for TensorFlow.
const Advice& advice_for(const Cell& cell) {
  const Framework framework = cell.spec.job->framework;
  const bool is_tensorflow =
      framework == Framework::eager && cell.spec.allocator.kind == AllocatorKind::bfc;
  return is_tensorflow ? keras_advice() : traits_of(framework).advice;
}

Advised advised(const Cell& cell) {
  return {*cell.request.workload, cell.settings.parameters, cell.spec.job->options};
}

class RemedyTrials {
 public:
  RemedyTrials(const FailedRun& run, TrialRunner& simulator)
      : run_(run),
        cell_(run.cell),
        options_(cell_.spec.job->options),
        advice_(advice_for(cell_)),
        simulator_(simulator) {}

  Remedies try_all() {
    using Attempt = std::optional<Remedy> (RemedyTrials::*)() const;
    const std::vector<Attempt> attempts = {&RemedyTrials::no_grad,
                                           &RemedyTrials::validation_batch,
                                           &RemedyTrials::expandable_segments,
                                           &RemedyTrials::accumulation,
                                           &RemedyTrials::amp,
                                           &RemedyTrials::checkpointing,
                                           &RemedyTrials::input_cap};
    std::vector<std::optional<Remedy>> outcomes(attempts.size());
    parallel_for(attempts.size(), simulator_.concurrency(),
                 [&](std::size_t i) { outcomes[i] = (this->*attempts[i])(); });
    Remedies remedies{.smaller_batch_helps = false};
    for (const auto& remedy : outcomes) {
      if (!remedy) continue;
      remedies.tried.push_back(*remedy);
      if (remedy->kind == RemedyKind::accumulation && remedy->worked)
        remedies.smaller_batch_helps = true;
    }
    if (!remedies.smaller_batch_helps && run_.largest_small_batch > 0) {
      remedies.smaller_batch_helps = survives(placed(cell_, 1));
    }
    return remedies;
  }

 private:
  [[nodiscard]] TrialSpec placed(const Cell& cell, std::int64_t batch) const {
    TrialSpec spec = run_.target.place(cell.spec, run_.failed.device.headroom_percent);
    spec.batch = batch;
    spec.seed = run_.failed.seed;
    spec.steps = run_.failed.steps;
    spec.device.addresses = run_.failed.device.addresses;
    spec.lasting_blocks = run_.failed.lasting_blocks;
    spec.workspace_draw = run_.failed.workspace_draw;
    spec.planted = run_.failed.planted;
    return spec;
  }

  [[nodiscard]] bool is_safe(TrialSpec spec) const {
    spec.steps = steps_for_a_change(*spec.job, spec.steps);
    spec.device.addresses = run_.target.setup.addresses;
    spec.lasting_blocks = LastingBlocks::usual;
    spec.workspace_draw = 0;
    spec.planted.reset();
    spec.device.headroom_percent =
        std::max(spec.device.headroom_percent, run_.safety.headroom_percent);
    try {
      Evidence evidence(spec, simulator_, run_.on_steps);
      return SimulatedSearch(evidence, run_.safety)
          .is_safe(spec.batch, spec.steps, run_.whole_run_steps);
    } catch (const Unsettled&) {
      return false;
    }
  }

  [[nodiscard]] bool survives(TrialSpec spec) const {
    if (options_.extras.pile_up() && !tensors_fit_to_the_end(spec, run_.whole_run_steps))
      return false;
    if (simulator_.run(spec).outcome != Outcome::ok) return false;
    if (!traits_of(spec.job->framework).resizes_network) return true;
    spec.seed = seed_of_largest_size(*spec.job);
    return simulator_.run(spec).outcome == Outcome::ok;
  }

  [[nodiscard]] Remedy attempt(RemedyKind kind, const Cell& cell, const TrialSpec& spec,
                               const std::string& advice) const {
    return {kind,
            survives(spec) && is_safe(spec),
            printable(advice),
            spec.batch,
            spec.steps,
            reproduce_command(cell.settings, run_.target, spec),
            steps_for_a_change(*spec.job, spec.steps)};
  }

  [[nodiscard]] Remedy attempt(RemedyKind kind, const Cell& cell, const std::string& advice) const {
    TrialSpec spec = placed(cell, run_.failed.batch);
    // A cap changes the inputs themselves. `is_safe` plants the worst of those that are left.
    if (kind == RemedyKind::input_cap) spec.planted.reset();
    return attempt(kind, cell, spec, advice);
  }

  /// The failed cell, with one part of its request changed.
  template <class Part, class Value>
  [[nodiscard]] Cell with(Part CellRequest::*part, const Value& value) const {
    CellRequest request = cell_.request;
    request.*part = value;
    return make_cell(request);
  }

  // Headroom is always held back, since a batch that barely fits is no remedy.
  [[nodiscard]] std::optional<Remedy> accumulation() const {
    constexpr double kLeastHeadroomPercent = 5;
    if (cell_.spec.job->recording) return std::nullopt;  // It cannot be made to keep its gradients.
    const Cell cell =
        with(&CellRequest::parameters, with_gradients_kept(cell_.settings.parameters));
    const std::int64_t wanted = run_.failed.batch;
    TrialSpec spec = placed(cell, 1);
    spec.device.headroom_percent = std::max(spec.device.headroom_percent, kLeastHeadroomPercent);
    std::optional<Remedy> remedy;
    std::int64_t most = std::min(run_.largest_small_batch, largest_batch_to_try(spec));
    for (; most > 0 && !(remedy && remedy->worked); most = spec.batch - 1) {
      const std::int64_t parts = (wanted + most - 1) / most;
      spec.batch = (wanted + parts - 1) / parts;
      remedy = attempt(RemedyKind::accumulation, cell, spec,
                       advice_.accumulation(advised(cell), spec.batch, parts));
    }
    return remedy;
  }

  [[nodiscard]] std::optional<Remedy> amp() const {
    if (options_.precision != Precision::fp32 || !supports(*cell_.request.workload, Precision::amp))
      return std::nullopt;
    return attempt(RemedyKind::amp, with(&CellRequest::precision, Precision::amp),
                   advice_.mixed_precision());
  }

  [[nodiscard]] std::optional<Remedy> checkpointing() const {
    const auto values = with_checkpointing(cell_.settings.parameters);
    if (!values || !models_pytorch(cell_.spec)) return std::nullopt;
    return first_that_works(
        RemedyKind::checkpoint,
        {{*values, "call each block through torch.utils.checkpoint, with use_reentrant=False"}});
  }

  [[nodiscard]] std::optional<Remedy> expandable_segments() const {
    const auto expandable = with_expandable_segments(cell_.spec.allocator);
    if (!expandable) return std::nullopt;
    return attempt(RemedyKind::expandable_segments, with(&CellRequest::allocator, expandable),
                   "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  }

  [[nodiscard]] std::optional<Remedy> input_cap() const {
    std::vector<Change> changes;
    for (const CappedInput& cap : input_caps(*cell_.request.workload, cell_.settings.parameters))
      changes.push_back({cap.values, advice_.input_cap(cap.side)});
    return first_that_works(RemedyKind::input_cap, changes);
  }

  [[nodiscard]] std::optional<Remedy> validation_batch() const {
    if (!validates()) return std::nullopt;
    std::vector<Change> changes;
    const std::int64_t given =
        options_.validation.batch > 0 ? options_.validation.batch : run_.failed.batch;
    for (std::int64_t batch = given / 2; batch > 0; batch /= 2) {
      changes.push_back(
          {with_validation_batch(*cell_.request.workload, cell_.settings.parameters, batch),
           advice_.validation_batch(advised(cell_), batch)});
    }
    return first_that_works(RemedyKind::validation_batch, changes);
  }

  [[nodiscard]] std::optional<Remedy> no_grad() const {
    if (!validates() || !options_.validation.gradients) return std::nullopt;
    return attempt(
        RemedyKind::no_grad,
        with(&CellRequest::parameters, without_validation_gradients(cell_.settings.parameters)),
        "with torch.no_grad(): around validation");
  }

  [[nodiscard]] bool validates() const {
    return options_.validation.every > 0 &&
           (options_.validation.also_at_start || options_.validation.every <= run_.failed.steps);
  }

  struct Change {
    ParameterValues parameters;
    std::string advice;
  };

  /// Or the last that was tried.
  [[nodiscard]] std::optional<Remedy> first_that_works(RemedyKind kind,
                                                       const std::vector<Change>& changes) const {
    std::optional<Remedy> remedy;
    for (const Change& change : changes) {
      try {
        remedy = attempt(kind, with(&CellRequest::parameters, change.parameters), change.advice);
      } catch (const InvalidNetwork&) {
        break;  // The input has become too small for the network, or it has no blocks.
      }
      if (remedy->worked) break;
    }
    return remedy;
  }

  const FailedRun& run_;
  const Cell& cell_;
  const JobOptions& options_;
  const Advice& advice_;
  TrialRunner& simulator_;
};

}  // namespace

std::string batch_advice(const Cell& cell, std::int64_t batch) {
  return batch == 0 ? "" : printable(advice_for(cell).batch(advised(cell), batch));
}

Remedies try_remedies(const FailedRun& run, TrialRunner& simulator) {
  return RemedyTrials(run, simulator).try_all();
}

}  // namespace oombench::engine
