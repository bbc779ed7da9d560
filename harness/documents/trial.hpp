#pragma once

#include <optional>

#include "harness/documents/burn_in.hpp"
#include "harness/documents/common.hpp"
#include "harness/documents/history.hpp"
#include "workloads/core/definition/job.hpp"
#include "workloads/core/graph/operators.hpp"

namespace oombench::inline documents {

OOMBENCH_NAMED_ENUM(Outcome, ok, oom, spill, invalid, unsupported, timeout, fault)

/// Whether the outcome says that memory was too small. No other may lower a batch size.
constexpr bool is_memory_failure(Outcome outcome) {
  return outcome == Outcome::oom || outcome == Outcome::spill;
}

constexpr ExitStatus exit_status_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::ok: return ExitStatus::fine;
    case Outcome::oom:
    case Outcome::spill: return ExitStatus::finding;
    case Outcome::invalid: return ExitStatus::usage;
    case Outcome::unsupported:
    case Outcome::timeout: return ExitStatus::inconclusive;
    case Outcome::fault: break;
  }
  return ExitStatus::fault;
}

inline Names names_of(Precision /*tag*/) { return {"fp32", "amp", "amp-bf16"}; }
inline Names names_of(Phase /*tag*/) {
  return {"load", "forward", "loss", "backward", "update", "validation", "resize"};
}

OOMBENCH_NAMED_ENUM(Cause, undetermined, other_process, outside_pool, validation, leak,
                    fragmentation, workspace, input_spike, capacity)

struct Failure {
  std::int64_t step = 0;
  Phase phase = Phase::load;
  std::string layer;
  Bytes request_bytes = 0;
  Bytes requested_bytes = 0;  ///< This and the next two: what was held when the request failed.
  Bytes allocated_bytes = 0;
  Bytes reserved_bytes = 0;

  Cause cause = Cause::undetermined;
  std::optional<Bytes> need_bytes{};  ///< The peak of the whole failing step.
  std::optional<Bytes> room_bytes{};
  std::optional<Bytes> median_need_bytes{};  ///< That of a median input, for a spike or capacity.
  std::optional<bool> passes_when_fresh{};
  std::string reproduce{};
  bool outside_pool = false;  ///< The request went straight to the device.
  /// What the cause accounts for: the other process's memory, the pool's unused memory, what
  /// validation adds to a step, or what has piled up.
  std::optional<Bytes> cause_bytes{};
  std::string short_reproduce{};  ///< The same command, less the options that have their defaults.
};

OOMBENCH_NAMED_ENUM(RemedyKind, accumulation, amp, expandable_segments, input_cap, validation_batch,
                    no_grad, checkpoint)

/// A change that was tried, in simulation, on a trial that failed.
struct Remedy {
  RemedyKind kind = RemedyKind::accumulation;
  bool worked = false;
  std::string advice;  ///< What to type in the training script.
  std::int64_t batch = 0;
  std::int64_t steps = 0;
  std::string reproduce;
  /// The length for which it had to pass a safe batch's tests. Older results have 0.
  std::int64_t safe_for_steps = 0;
};

struct Remedies {
  std::vector<Remedy> tried;
  bool smaller_batch_helps = true;  ///< False if batch 1 fails too.
};

/// Memory that a surviving trial was piling up.
struct Growth {
  Bytes bytes_per_step = 0;
  std::optional<std::int64_t> dies_at_step{};  ///< Nothing if the end of each epoch comes in time.
  bool extrapolated = false;  ///< Too far off to simulate. Fragmentation can only bring it nearer.
};

struct MinCapacity {
  std::optional<Bytes> usable_bytes{};  ///< Nothing if no amount of memory is enough.
  std::vector<std::string>
      cards{};  ///< The built-in ones that the trial passes on, smallest first.
};

/// What a trial tells of its card. It is not stored, and on a real card it differs from run to run.
struct CardReadings {
  std::optional<double> samples_per_second{};
  std::optional<Bytes> usable_bytes{};  ///< As the trial ended, with all its kernels loaded.
  Bytes raw_bytes = 0;                  ///< What the job then held outside its pool.
  CardWork work{};
  /// Of a simulated trial, if known: with up to this much less memory, it would go just the same.
  std::optional<Bytes> slack_bytes{};
};

struct TrialResult {
  Outcome outcome = Outcome::ok;
  std::string message{};  ///< Why it ended, unless it survived or the allocator refused a request.
  std::int64_t steps_completed = 0;
  std::int64_t events = 0;
  Bytes peak_requested_bytes = 0;
  Bytes peak_allocated_bytes = 0;
  Bytes peak_reserved_bytes = 0;
  std::int64_t workspace_fallbacks = 0;
  /// The input is fixed and the allocator's state came round again, so no later step can fail.
  bool any_length = false;
  std::optional<Failure> failure{};
  std::int64_t steps_computed = 0;  ///< The others only allocated.
  Bytes leaked_bytes = 0;
  Bytes epoch_kept_bytes = 0;  ///< Of the epoch that the trial ended in.
  std::optional<MemoryHistory> history{};
  std::optional<BurnInReport> burn_in{};
  CardReadings readings{};  ///< Not part of the JSON form.
};

struct TrialDocument : Provenance, CellSettings, TrialResult {
  std::int64_t batch = 0;
  std::int64_t steps = 0;
  std::int64_t seed = 0;
  double headroom_percent = 0;
  Timing timing;
  std::optional<Growth> growth{};
  std::optional<Remedies> remedies{};
  std::optional<MinCapacity> min_capacity{};
};

std::string to_json_text(const TrialDocument& document);

}  // namespace oombench::inline documents
