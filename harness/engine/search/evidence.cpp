#include "harness/engine/search/evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "harness/base/parallel.hpp"

namespace oombench::engine {
namespace {

bool fails_within(const TrialResult& result, std::int64_t steps) {
  return result.failure && result.failure->step < steps;
}

bool is_settled(const TrialResult& result) {
  return result.outcome == Outcome::ok || is_memory_failure(result.outcome);
}

void lower_to(std::atomic<std::size_t>& value, std::size_t candidate) {
  std::size_t seen = value;
  while (candidate < seen && !value.compare_exchange_weak(seen, candidate)) {
  }
}

}  // namespace

Evidence::Evidence(TrialSpec spec, TrialRunner& runner, std::function<void(std::int64_t)> on_steps)
    : spec_(std::move(spec)), runner_(runner), on_steps_(std::move(on_steps)) {}

Evidence::Key Evidence::key_of(const Question& question) const {
  return {question.batch, question.withheld && spec_.device.headroom_percent > 0, question.seed,
          question.allocates_only};
}

TrialSpec Evidence::spec_of(const Question& question) const {
  TrialSpec spec = spec_;
  spec.batch = question.batch;
  spec.seed = question.seed;
  spec.steps = question.steps;
  if (!question.withheld) spec.device.headroom_percent = 0;
  if (question.timed) spec.first_steps_computed = kFirstStepsComputedWhenTimed;
  if (question.allocates_only) spec.compute = Compute::none;
  return spec;
}

const TrialResult& Evidence::result_of(const Question& question) const {
  return results_.at(key_of(question));
}

std::vector<std::int64_t> Evidence::by_peak(std::int64_t batch,
                                            std::vector<std::int64_t> seeds) const {
  const auto peak = [&](std::int64_t seed) {
    return result_of({.batch = batch, .seed = seed, .withheld = true}).peak_allocated_bytes;
  };
  std::stable_sort(seeds.begin(), seeds.end(), [&](auto a, auto b) { return peak(a) > peak(b); });
  return seeds;
}

void Evidence::for_each_trial(
    const std::function<void(const Question&, const TrialResult&)>& visit) const {
  for (const auto& [key, result] : results_) visit(questions_.at(key), result);
}

std::optional<bool> Evidence::known_to_pass(const Question& question) const {
  const auto found = results_.find(key_of(question));
  if (found == results_.end()) return std::nullopt;
  const TrialResult& result = found->second;
  if (result.any_length || result.steps_completed >= question.steps) return true;
  return result.failure ? std::optional(false) : std::nullopt;
}

std::optional<Question> Evidence::first_failing(const std::vector<Question>& questions) {
  return first_where(questions, false);
}

std::optional<Question> Evidence::first_passing(const std::vector<Question>& questions) {
  return first_where(questions, true);
}

TrialResult Evidence::run_aside(const TrialSpec& spec, const StepObserver& goes_on) const {
  std::int64_t reported = 0;
  return runner_.run(spec, [&](std::int64_t steps) {
    if (on_steps_) on_steps_(steps - std::exchange(reported, steps));
    return !goes_on || goes_on(steps);
  });
}

std::optional<Question> Evidence::first_where(const std::vector<Question>& questions,
                                              std::optional<bool> passes) {
  std::vector<std::optional<TrialResult>> fresh(questions.size());
  std::atomic<std::size_t> answer = questions.size();
  parallel_for(questions.size(), runner_.concurrency(), [&](std::size_t index) {
    if (index > answer) return;
    if (const auto known = known_to_pass(questions[index])) {
      if (*known == passes) lower_to(answer, index);
      return;
    }
    const TrialResult result = run_aside(spec_of(questions[index]),
                                         [&](std::int64_t /*steps*/) { return index < answer; });
    if (!is_settled(result) || !result.failure == passes) lower_to(answer, index);
    fresh[index] = result;
  });

  // Whatever ran beyond the answer depends on timing, and is forgotten.
  for (std::size_t index = 0; index < questions.size() && index <= answer; ++index) {
    if (!fresh[index]) continue;
    const Question& question = questions[index];
    card_work_ += fresh[index]->readings.work;
    if (!is_settled(*fresh[index])) {
      throw Unsettled(fresh[index]->outcome, fmt::format("batch {}, seed {}: {}", question.batch,
                                                         question.seed, fresh[index]->message));
    }
    if (question.allocates_only && !fresh[index]->failure) continue;
    questions_.insert_or_assign(key_of(question), question);
    results_.insert_or_assign(key_of(question), std::move(*fresh[index]));
  }
  return answer < questions.size() ? std::optional(questions[answer]) : std::nullopt;
}

std::optional<std::int64_t> Evidence::lowest_failing_batch(std::int64_t steps) const {
  for (const auto& [key, result] : results_) {
    const auto [batch, withheld, seed, allocates_only] = key;
    if (!withheld && fails_within(result, steps)) return batch;
  }
  return std::nullopt;
}

std::optional<std::pair<Question, Failure>> Evidence::known_failure(std::int64_t batch,
                                                                    std::int64_t steps) const {
  std::optional<std::pair<Question, Failure>> best;
  for (auto it = results_.lower_bound({batch, false, 0, false}); it != results_.end(); ++it) {
    const auto [its_batch, withheld, seed, allocates_only] = it->first;
    if (its_batch != batch || (best && withheld != best->first.withheld)) break;
    if (fails_within(it->second, best ? best->second.step : steps)) {
      best = {{batch, seed, steps, withheld, false, allocates_only}, it->second.failure.value()};
    }
  }
  return best;
}

}  // namespace oombench::engine
