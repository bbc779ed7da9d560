#pragma once

#include <set>

#include "harness/documents/run.hpp"
#include "harness/engine/search/evidence.hpp"
#include "harness/engine/search/worst_input.hpp"

namespace oombench::engine {

/// How many batches below a candidate are also tried, when trying all would cost too much.
inline constexpr std::int64_t kNeighboursChecked = 3;

/// Simulates the trials that show that a batch does not rest on luck. docs/safe.md lists them.
class Perturbations {
 public:
  /// The evidence gives the cell, its headroom and a simulator. It must outlive this.
  explicit Perturbations(const Evidence& simulation);

  // Each returns a trial that failed, if one did, and throws Unsettled.

  /// The worst inputs that a run of that length may meet, each planted in an ordinary step.
  std::optional<Limit> try_worst_inputs(std::int64_t batch, std::int64_t steps);
  /// Parts of the headroom taken, other address orders, and lasting blocks placed at other moments:
  /// for this batch, and for those that people round it down to.
  std::optional<Limit> try_circumstances(std::int64_t batch, std::int64_t steps);
  /// Hundreds of other choices of convolution engines, if those are only estimated.
  std::optional<Limit> try_other_engines(std::int64_t batch, std::int64_t steps);

  /// A failure that those two have already met within that length, at this batch or one that it is
  /// rounded down to. The search for a longer run may have found it.
  [[nodiscard]] std::optional<Limit> known_failure(std::int64_t batch, std::int64_t steps) const;
  [[nodiscard]] bool have_other_engines_failed() const { return engine_failure_.has_value(); }
  /// After those two: whether every trial was seen to repeat, and so survives any length.
  [[nodiscard]] bool all_repeat(std::int64_t batch) const;

 private:
  struct Outcomes {
    std::int64_t steps = 0;
    std::optional<Limit> failure{};
    bool all_repeat = true;
  };

  /// A trial, and how it is repeated with less and less memory until the headroom is all taken.
  struct Series {
    TrialSpec spec;
    std::int64_t most_strides = 0;
  };

  [[nodiscard]] bool can_repeat() const {
    return !varies_ && !usual_.job->options.extras.pile_up();
  }
  [[nodiscard]] std::int64_t steps_for(std::int64_t steps) const;
  /// Runs the trials, unless `known` already settles that length.
  std::optional<Limit> failure_within(std::int64_t steps, Outcomes& known,
                                      const std::function<std::vector<Series>()>& trials) const;
  [[nodiscard]] std::vector<Series> wide_draws_for(std::int64_t batch, std::int64_t steps,
                                                   int round) const;
  [[nodiscard]] std::vector<Series> series_for(std::int64_t batch, std::int64_t steps,
                                               bool is_candidate) const;
  [[nodiscard]] Outcomes run(Series series, const std::function<bool()>& is_wanted) const;
  [[nodiscard]] Outcomes run_all(const std::vector<Series>& all) const;
  [[nodiscard]] Limit limit_of(const TrialSpec& spec, const TrialResult& result) const;

  TrialSpec usual_;
  const Evidence& simulation_;
  bool varies_;
  InputRanking inputs_;
  /// By batch, length of the trial, table and row.
  std::set<std::tuple<std::int64_t, std::int64_t, std::size_t, std::vector<std::int64_t>>>
      survived_inputs_;
  using OutcomesByBatch = std::map<std::pair<std::int64_t, int>, Outcomes>;
  OutcomesByBatch known_;  ///< The second number is 1 if the batch was tried as the candidate.
  OutcomesByBatch drawn_;  ///< The second number is the round of wide draws.
  std::optional<Limit> engine_failure_;  ///< The latest of a wide draw.
};

/// The trial of a limit, as long as it needs to be to fail.
TrialSpec spec_of(const Evidence& evidence, const Limit& limit);

}  // namespace oombench::engine
