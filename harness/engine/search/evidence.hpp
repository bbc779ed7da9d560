#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "harness/engine/search/runner.hpp"

namespace oombench::engine {

/// A question about one cell: does this batch survive this many steps?
struct Question {
  std::int64_t batch = 0;
  std::int64_t seed = 0;
  std::int64_t steps = 0;
  bool withheld = false;  ///< With the headroom taken away, or on the whole card.
  bool timed = false;     ///< A card computes enough steps to give a steady speed.
  /// A card does no arithmetic. That can show a failure but not a survival, which is forgotten.
  bool allocates_only = false;
};

/// A trial ended for a reason other than memory, so the search can claim nothing.
struct Unsettled : std::runtime_error {
  Unsettled(Outcome how, const std::string& message) : std::runtime_error(message), outcome(how) {}
  Outcome outcome;
};

/// All that trials have shown of one cell. It runs a trial only when it does not know the answer.
///
/// Questions are run side by side, but what is learnt is always what running them one at a time
/// would have taught. A result therefore does not depend on the number of cores.
class Evidence {
 public:
  /// `spec.device` has the headroom that questions may withhold. `on_steps` is told of work done,
  /// from any thread.
  Evidence(TrialSpec spec, TrialRunner& runner, std::function<void(std::int64_t)> on_steps = {});

  /// Nothing known yet about another spec or runner, with work reported to the same place.
  [[nodiscard]] Evidence sibling(TrialSpec spec, TrialRunner& runner) const {
    return {std::move(spec), runner, on_steps_};
  }

  [[nodiscard]] Evidence sibling(TrialSpec spec) const { return sibling(std::move(spec), runner_); }

  /// The first in the list that fails, or that passes. Both throw Unsettled.
  std::optional<Question> first_failing(const std::vector<Question>& questions);
  std::optional<Question> first_passing(const std::vector<Question>& questions);

  /// A trial that answers no question. Its work is reported, and its result is not kept.
  [[nodiscard]] TrialResult run_aside(const TrialSpec& spec,
                                      const StepObserver& goes_on = {}) const;

  /// Runs whichever are not yet known. Throws Unsettled.
  void answer_all(const std::vector<Question>& questions) { first_where(questions, std::nullopt); }

  /// The lowest batch known to fail on the whole card within `steps`.
  [[nodiscard]] std::optional<std::int64_t> lowest_failing_batch(std::int64_t steps) const;
  /// The earliest known failure of `batch` within `steps`; one on the whole card, if there is any.
  [[nodiscard]] std::optional<std::pair<Question, Failure>> known_failure(std::int64_t batch,
                                                                          std::int64_t steps) const;
  /// Seeds that `batch` has been tried on with headroom, the one that allocated most first.
  [[nodiscard]] std::vector<std::int64_t> by_peak(std::int64_t batch,
                                                  std::vector<std::int64_t> seeds) const;
  /// The result of the trial that answered a question.
  [[nodiscard]] const TrialResult& result_of(const Question& question) const;

  /// Visits the longest trial of each batch, headroom and seed.
  void for_each_trial(const std::function<void(const Question&, const TrialResult&)>& visit) const;

  [[nodiscard]] TrialSpec spec_of(const Question& question) const;
  [[nodiscard]] TrialRunner& runner() const { return runner_; }
  /// Of all the trials that were run for it on a card.
  [[nodiscard]] const CardWork& card_work() const { return card_work_; }

 private:
  /// The batch, withheld, the seed, and allocates_only.
  using Key = std::tuple<std::int64_t, bool, std::int64_t, bool>;

  [[nodiscard]] Key key_of(const Question& question) const;
  [[nodiscard]] std::optional<bool> known_to_pass(const Question& question) const;
  std::optional<Question> first_where(const std::vector<Question>& questions,
                                      std::optional<bool> passes);

  TrialSpec spec_;
  TrialRunner& runner_;
  std::function<void(std::int64_t)> on_steps_;
  std::map<Key, TrialResult> results_;
  std::map<Key, Question> questions_;
  CardWork card_work_;
};

}  // namespace oombench::engine
