#pragma once

#include <mutex>

#include "harness/engine/search/target.hpp"
#include "harness/pytorch/script_execution.hpp"

namespace oombench::app {

inline constexpr std::int64_t kLargestScriptBatch = 16'384;

/// A user's script on one card, and its recordings: one for each set of values that is asked for.
///
/// Two short runs at small batches show which sizes grow with the batch. The recording itself is
/// made at about the largest batch that could fit, so that it is only ever scaled down.
class RecordedScript {
 public:
  /// With a `batch`, that is the one that is recorded.
  RecordedScript(engine::Cell cell, const engine::Target& target, std::optional<std::int64_t> batch,
                 std::int64_t seed = 0);

  /// The cell, with the recording as its job. It is valid as long as this object is.
  engine::Cell cell();

  /// Runs the script itself, with that share of the card's memory taken away.
  pytorch::Execution execute(const ParameterValues& values, std::int64_t batch, std::int64_t seed,
                             std::int64_t steps, double taken_percent) const;
  /// From now on, no larger batch is tried with these values.
  void lower_largest_batch(const ParameterValues& values, std::int64_t batch);

  /// The run that the recording for these values is from, without its trace.
  const pytorch::Execution& recorded_run(const ParameterValues& values);
  std::shared_ptr<const Recording> recording(const ParameterValues& values);

 private:
  struct Entry {
    std::shared_ptr<const Recording> recording;
    pytorch::Execution run;
  };

  [[nodiscard]] pytorch::ExecutionRequest request_for(const ParameterValues& values,
                                                      std::int64_t batch, std::int64_t steps) const;
  [[nodiscard]] pytorch::Execution traced(const ParameterValues& values, std::int64_t batch,
                                          std::int64_t steps) const;
  /// The runs at two small batches, the larger last. There is one if nothing grows, or no more fit.
  [[nodiscard]] std::vector<pytorch::Execution> probe(const ParameterValues& values) const;
  [[nodiscard]] Entry record(const ParameterValues& values) const;
  [[nodiscard]] engine::TrialSpec spec_for(const Recording& recording) const;
  Entry& entry_for(const ParameterValues& values);

  engine::Cell cell_;
  const engine::Target& target_;
  std::optional<std::int64_t> batch_;
  std::int64_t seed_;
  std::mutex mutex_;
  std::map<ParameterValues, Entry> entries_;
};

}  // namespace oombench::app
