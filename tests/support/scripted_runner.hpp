#pragma once

#include "harness/engine/search/runner.hpp"

namespace oombench::test {

/// Answers from a rule, so that a test can put a failure exactly where the search must notice it.
/// Where the rule gives no step, batches up to 20 survive.
class ScriptedRunner final : public engine::TrialRunner {
 public:
  using Script = std::function<std::optional<std::int64_t>(const engine::TrialSpec&)>;
  explicit ScriptedRunner(Script fails_at, int concurrency = 3)
      : TrialRunner(concurrency), fails_at_(std::move(fails_at)) {}

 private:
  TrialResult run_now(const engine::TrialSpec& spec,
                      const engine::StepObserver& /*observer*/) override {
    const std::int64_t step = fails_at_(spec).value_or(spec.batch > 20 ? 0 : spec.steps);
    if (step < 0) return {Outcome::fault, "broken"};
    if (step >= spec.steps) return {.steps_completed = spec.steps};
    return {.outcome = Outcome::oom, .steps_completed = step, .failure = Failure{.step = step}};
  }

  Script fails_at_;
};

inline std::optional<std::int64_t> at(std::int64_t step, bool condition) {
  return condition ? std::optional(step) : std::nullopt;
}

}  // namespace oombench::test
