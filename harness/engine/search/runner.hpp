#pragma once

#include "harness/base/parallel.hpp"
#include "harness/documents/selftest.hpp"
#include "harness/engine/trial/trial.hpp"

namespace oombench::engine {

/// The user, or a time limit, has ended the work.
struct Stopped : std::exception {};

/// Where trials run. It may be called from any number of threads.
class TrialRunner {
 public:
  explicit TrialRunner(int concurrency) : concurrency_(concurrency), limit_(concurrency) {}
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;
  virtual ~TrialRunner() = default;

  /// Waits until fewer than `concurrency()` trials are running.
  TrialResult run(const TrialSpec& spec, const StepObserver& observer = {}) {
    constexpr int kAmpere = 80;
    if (spec.job && spec.job->options.precision == Precision::amp_bf16 &&
        spec.device.card.compute_capability < kAmpere)
      return {Outcome::unsupported, "this card has no bf16, which needs compute capability 8.0"};
    const ConcurrencyLimit::Turn turn(limit_);
    stop_if_asked();
    TrialResult result = run_now(spec, [&](std::int64_t steps) {
      stop_if_asked();
      return !observer || observer(steps);
    });
    stop_if_asked();  // Ctrl-C reaches a worker too, and its death is then no finding.
    return result;
  }

  /// From now on, `run` throws Stopped once this is true. Set it while no trial is running.
  void stop_when(std::function<bool()> should_stop) { should_stop_ = std::move(should_stop); }
  void stop_if_asked() const {
    if (should_stop_ && should_stop_()) throw Stopped();
  }

  [[nodiscard]] int concurrency() const { return concurrency_; }

  /// Checks what its trials rest on, and reports each check. A simulator has none. Throws Stopped.
  virtual void check_itself(const std::function<void(const Check&)>& /*on_check*/) {}

 protected:
  virtual TrialResult run_now(const TrialSpec& spec, const StepObserver& observer) = 0;

 private:
  int concurrency_;
  ConcurrencyLimit limit_;
  std::function<bool()> should_stop_;
};

class SimulatedRunner final : public TrialRunner {
 public:
  using TrialRunner::TrialRunner;

 private:
  TrialResult run_now(const TrialSpec& spec, const StepObserver& observer) override {
    return simulate(spec, observer);
  }
};

}  // namespace oombench::engine
