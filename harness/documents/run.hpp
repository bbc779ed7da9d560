#pragma once

#include <optional>

#include "harness/documents/trial.hpp"

namespace oombench::inline documents {

/// How a trial differed from its cell's usual ones. Each is as `trial` takes it, or empty.
struct Variation {
  std::string addresses{};
  std::string lasting_blocks{};
  std::string planted{};
  int workspace_draw = 0;
};

/// The trial that rules out the batch above a safe one.
struct Limit {
  std::int64_t batch = 0;
  std::int64_t seed = 0;
  double headroom_percent = 0;
  Failure failure;
  std::string message;  ///< What a library said, if it was one that ran out of memory.
  /// Set for a perturbation or a planted input. Those are simulated, for a real card too.
  std::optional<Variation> variation{};
};

inline constexpr std::int64_t kBatchesAllTried = 2000;

/// What the batch would be without the factor that limits it. It is simulated on fewer and shorter
/// runs than a safe batch, and is not called safe.
struct Relief {
  std::int64_t batch = 0;
  std::string change;  ///< Such as "with expandable segments".
};

struct SafeBatch {
  std::int64_t steps = 0;
  std::int64_t batch = 0;
  bool any_length = false;
  std::int64_t search_seeds = 0;
  std::int64_t confirming_seeds = 0;
  std::int64_t attempt = 0;  ///< Which set of confirming seeds passed, counting from 1.
  /// 95% upper bound on the chance that a run of this length fails, on any of its ranks.
  double risk_bound = 1;
  std::optional<Limit> limit{};     ///< Empty only if the batch is the largest that can be tried.
  std::int64_t steps_computed = 0;  ///< The fewest that a card computed in a trial of this batch.
  std::int64_t workspace_fallbacks = 0;  ///< The most in such a trial.
  std::optional<std::int64_t>
      predicted_batch{};           ///< By simulation, with the memory that the card had.
  Bytes peak_allocated_bytes = 0;  ///< The most in a trial of this batch, and at least this length.
  std::string advice{};            ///< What to type for it in Darknet or Caffe.
  /// On a card: the seeds and the risk above are its simulation's, and the card repeated the
  /// hardest.
  bool seeds_simulated = false;
  /// If a planted input is the limit: the safe batch, in simulation, of data that lacks that input.
  std::optional<std::int64_t> batch_without_worst_input{};
  /// Above `kBatchesAllTried`, only the smaller batches that are multiples of this were tried.
  std::int64_t smaller_batch_stride = 1;
  /// The factor whose removal would raise the batch most. It is empty in older results, where
  /// memory is not the limit, and for a batch that was asked about and is safe.
  std::optional<Cause> limited_by{};
  std::optional<Relief> relief{};       ///< Unless it is limited by capacity.
  std::optional<std::int64_t> value{};  ///< Of the parameter that was searched, if any is safe.
};

/// A trial on a card that did not end as its simulation did.
struct Disagreement {
  std::int64_t batch = 0;
  std::int64_t seed = 0;
  double headroom_percent = 0;
  std::optional<std::int64_t> simulation_failed_at{};  ///< A step, or nothing if it survived.
  std::optional<std::int64_t> card_failed_at{};
};

/// How one batch fares over the longest run, in simulation, with the headroom held back.
struct Survival {
  std::int64_t batch = 0;
  std::int64_t seeds = 0;
  std::vector<std::int64_t> failed_at{};  ///< Rising: the step of each seed that died.
};

/// What `verify` found when it ran a safe batch in PyTorch itself.
struct Verification {
  struct Timing {
    std::optional<double> step_seconds{};
  };
  bool passed = false;
  std::string torch;
  std::string torchvision;
  std::string card;
  std::int64_t batch = 0;
  std::int64_t steps = 0;
  std::optional<std::int64_t> max_batch{};
  Timing timing;
  Source source = Source::measured;  ///< On the virtual card it is simulated.
  /// The shares of memory that it was run without; if it failed, only the one at which it did.
  std::vector<double> taken_percent{0};
};

struct CellResult : CellSettings {
  Source source = Source::simulated;
  /// Anything but ok means that the search stopped early: `message` says why, and it claims
  /// nothing.
  Outcome outcome = Outcome::ok;
  std::string message;
  bool input_varies = false;
  std::optional<std::int64_t> max_batch;
  std::vector<SafeBatch> safe;
  std::optional<std::int64_t> predicted_max_batch;
  std::vector<Disagreement> disagreements;
  /// Only on a card, so that a simulated cell is the same every time.
  std::optional<Timing> timing;
  // The rest is always worked out in simulation. History and remedies are of the longest run's
  // limit.
  std::vector<Survival> survival;
  std::optional<MemoryHistory> limit_history;
  std::optional<Remedies> remedies;

  std::string input;       ///< Its size, in words.
  std::string definition;  ///< A digest of the network, its data and its options.
  std::optional<Verification> verified;
  /// The smallest built-in card on which the batch that was asked about is safe, in simulation.
  /// It is an empty name if there is none.
  std::optional<std::string> smallest_card;

  /// Whether real PyTorch ran out of memory at one of its safe batches.
  [[nodiscard]] bool is_refuted() const { return verified && !verified->passed; }
  /// A card runs no perturbation, and only the safe batches of a script.
  [[nodiscard]] bool is_measured_except_for(const Limit& limit) const {
    return source == Source::measured && (limit.variation || !command.empty());
  }
};

struct SweepSettings {
  std::string preset;
  std::vector<std::int64_t> steps;  ///< Rising.
  double headroom_percent = 0;
  std::optional<std::int64_t> seeds{};
  std::optional<double> risk_percent{};
  std::optional<std::int64_t> batch{};  ///< The batch that is asked about. No larger one is sought.
  std::string search{};  ///< A parameter, whose largest safe value at that batch is sought.
  friend bool operator==(const SweepSettings&, const SweepSettings&) = default;
};

/// A part of a sweep: the cells whose position leaves `index` when divided by `count`.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
  friend bool operator==(const Shard&, const Shard&) = default;
};

struct RunDocument : Provenance {
  SweepSettings settings;
  std::vector<CellResult> cells;
  Timing timing;
  std::string plan{};  ///< A digest of the settings and of every cell, those of other shards too.
  Shard shard{};
  std::vector<std::string>
      missing{};  ///< Cells that were not run to their end. Each is a `timeout`.
};

std::string to_json_text(const RunDocument& document);

/// What was held back for that cell.
inline double headroom_of(const SweepSettings& settings, const CellSettings& cell) {
  return cell.own_headroom_percent.value_or(settings.headroom_percent);
}

/// How `missing` lists a cell.
std::string missing_name(const CellSettings& cell);
bool is_missing(const RunDocument& run, const CellSettings& cell);

/// Something that no sweep can have found, so that the result must not be believed.
std::optional<std::string> contradiction_in(const RunDocument& run);

/// Whether the cell is settled, and its longest run cannot have that batch.
inline bool rules_out(const CellResult& cell, std::int64_t batch) {
  return !cell.safe.empty() && cell.safe.back().batch < batch;
}

/// The worst of its cells'. It is a finding if a batch that was asked about is not safe.
ExitStatus exit_status_of(const RunDocument& run);

}  // namespace oombench::inline documents
