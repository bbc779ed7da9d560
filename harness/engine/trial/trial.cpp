#include "harness/engine/trial/trial.hpp"

#include <numeric>
#include <utility>

#include "harness/engine/device/simulated_device.hpp"
#include "harness/engine/trial/demand.hpp"
#include "harness/engine/trial/interpreter.hpp"
#include "harness/engine/trial/placed_program.hpp"
#include "harness/engine/trial/repeats.hpp"
#include "harness/engine/workspace/estimate.hpp"

namespace oombench::engine {
namespace {

/// Decides which steps are computed. Ask it of each step in turn.
class ComputeSchedule {
 public:
  ComputeSchedule(const Program& program, Compute mode, const TrialSpec& spec)
      : program_(program), mode_(mode), seed_(spec.seed), first_steps_(spec.first_steps_computed) {}

  bool computes(std::int64_t step) {
    if (mode_ != Compute::records) return mode_ == Compute::all;
    const bool is_new =
        step < first_steps_ || (program_.validation && step + 1 == program_.validation->every);
    if (!program_.varies()) return is_new;
    NoWorkspace none;
    const Demand demand = step_demand(program_, none, seed_, step);
    const Bytes own = demand.tensors - demand.piled_up;
    return std::exchange(record_, std::max(record_, own)) < own || is_new;
  }

 private:
  const Program& program_;
  Compute mode_;
  std::int64_t seed_;
  std::int64_t first_steps_;
  Bytes record_ = 0;
};

class Trial {
 public:
  Trial(const TrialSpec& spec, const Machine& machine)
      : spec_(spec),
        machine_(machine),
        placed_(program_of(spec)),
        program_(*placed_),
        interpreter_(program_, machine, spec.seed),
        schedule_(program_, machine.executor != nullptr ? spec.compute : Compute::none, spec),
        can_repeat_(!program_.varies() && !spec.job->options.extras.leak()),
        cycle_steps_(
            std::lcm(program_.epoch_steps, program_.validation ? program_.validation->every : 1)) {}

  TrialResult run(const StepObserver& observer) && {
    result_.failure = interpreter_.load(schedule_.computes(0));
    while (!result_.failure && result_.steps_completed < spec_.steps) {
      const bool computed = schedule_.computes(result_.steps_completed);
      result_.failure = interpreter_.step(result_.steps_completed, computed);
      if (result_.failure) {
        result_.readings.work.steps_computed = computed ? 1 : 0;
        break;
      }
      if (spec_.keeps_history) record(sample_step(machine_.allocator, result_.steps_completed));
      ++result_.steps_completed;
      if (computed) ++result_.steps_computed;
      if (can_repeat_ && result_.steps_completed > known_until_) skip_repeats();
      if (observer && !observer(result_.steps_completed)) break;
    }
    finish();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Totals totals() const {
    return {result_.steps_completed, result_.events + interpreter_.events(),
            result_.workspace_fallbacks + interpreter_.workspace_fallbacks()};
  }

  /// Steps that are known to repeat make one point, whether they are skipped or run.
  void record(TimelinePoint point) {
    absorb(repeated_, point);
    if (point.first_step + point.steps < known_until_) return;
    point = std::exchange(repeated_, {});
    timeline_.add(point);
    cycles_.pass(point);
    plain_steps_.pass(point);
  }

  /// Skips whole cycles of the scheduled events; and within a cycle, the plain steps before its
  /// end.
  void skip_repeats() {
    const std::int64_t into_cycle = result_.steps_completed % cycle_steps_;
    if (into_cycle == 0) {
      plain_steps_ = {};
      result_.any_length = result_.any_length || skip_until(spec_.steps, cycles_);
    } else if (program_.epoch_steps == 1) {
      const std::int64_t last_plain = result_.steps_completed - into_cycle + cycle_steps_ - 1;
      if (skip_until(std::min(last_plain, spec_.steps), plain_steps_)) plain_steps_ = {};
    }
  }

  /// False unless the present state has been seen before.
  bool skip_until(std::int64_t steps, RepeatFinder& finder) {
    Fingerprint state;
    if (!machine_.device.fingerprint(state)) return false;
    machine_.allocator.fingerprint(state);
    interpreter_.fingerprint(state);
    const auto period = finder.observe(std::move(state), totals());
    if (!period) return false;

    const std::int64_t periods = (steps - result_.steps_completed) / period->steps;
    known_until_ = result_.steps_completed + periods * period->steps;
    if (!spec_.shortcuts) return true;
    TimelinePoint skipped = finder.extremes();
    skipped.first_step = result_.steps_completed;
    skipped.steps = periods * period->steps;
    if (spec_.keeps_history && periods > 0) record(skipped);
    result_.steps_completed += skipped.steps;
    result_.events += periods * period->events;
    result_.workspace_fallbacks += periods * period->fallbacks;
    return true;
  }

  void finish() {
    const AllocatorStats& stats = machine_.allocator.stats();
    const Totals all = totals();
    result_.outcome = result_.failure ? Outcome::oom : Outcome::ok;
    result_.events = all.events;
    result_.workspace_fallbacks = all.fallbacks;
    result_.peak_requested_bytes = stats.requested.peak();
    result_.peak_allocated_bytes = stats.allocated.peak();
    result_.peak_reserved_bytes = stats.reserved.peak();
    result_.readings.work.steps_computed += result_.steps_computed;
    result_.readings.raw_bytes = interpreter_.raw_bytes();
    result_.leaked_bytes = interpreter_.leaked_bytes();
    result_.epoch_kept_bytes = interpreter_.epoch_kept_bytes();
    if (!spec_.keeps_history) return;
    if (result_.failure) {
      TimelinePoint last = sample_step(machine_.allocator, result_.steps_completed);
      last.between_steps_bytes =
          timeline_.points().empty() ? 0 : timeline_.points().back().between_steps_bytes;
      timeline_.add(last);
    }
    result_.history = {timeline_.points(),
                       result_.failure ? map_blocks(machine_.allocator) : BlockMap{}};
  }

  const TrialSpec& spec_;
  Machine machine_;
  std::shared_ptr<const Program> placed_;
  const Program& program_;
  Interpreter interpreter_;
  ComputeSchedule schedule_;
  bool can_repeat_;
  std::int64_t cycle_steps_;
  RepeatFinder cycles_;
  RepeatFinder plain_steps_;
  Timeline timeline_;
  std::int64_t known_until_ = 0;  ///< The steps before this one only repeat earlier ones.
  TimelinePoint repeated_;
  TrialResult result_;  ///< Until the end, its counts are only those of skipped steps.
};

}  // namespace

TrialResult run_trial(const TrialSpec& spec, const Machine& machine, const StepObserver& observer) {
  return Trial(spec, machine).run(observer);
}

TrialResult simulate(const TrialSpec& spec, WorkspaceSource& workspace,
                     const StepObserver& observer) {
  SimulatedDevice device(spec.device);
  const auto allocator = make_allocator(spec.allocator, device, spec.device);
  allocator->stats().address_hash.reset();
  TrialResult result = run_trial(spec, {device, *allocator, workspace}, observer);
  // These two look at how much memory there is, and not only at whether a request succeeds.
  if (!limit_of(spec.allocator, spec.device) &&
      spec.job->options.conv_search != WorkspacePolicy::benchmark)
    result.readings.slack_bytes = device.least_free_bytes();
  return result;
}

TrialResult simulate(const TrialSpec& spec, const StepObserver& observer) {
  try {
    return simulate(spec, *make_workspace(spec), observer);
  } catch (const Inconclusive& error) {
    return {Outcome::unsupported, error.what()};
  }
}

std::unique_ptr<WorkspaceSource> make_workspace(const TrialSpec& spec) {
  if (spec.workspace == WorkspaceKind::none) return std::make_unique<NoWorkspace>();
  if (spec.workspace == WorkspaceKind::estimate)
    return std::make_unique<EstimatedWorkspace>(spec.device.card.compute_capability,
                                                spec.workspace_draw);
  if (spec.planner == nullptr) throw Inconclusive("there is no cuDNN to ask for workspace sizes");
  return spec.planner(spec.device.card);
}

}  // namespace oombench::engine
