#pragma once

#include <memory>

#include "harness/engine/allocators/config.hpp"
#include "harness/engine/device/setup.hpp"
#include "harness/engine/workspace/source.hpp"
#include "workloads/core/definition/job.hpp"

namespace oombench::engine {

/// Which steps a real card computes. On the others it only allocates. The records are the first
/// few, and each that requests more memory than any before it.
OOMBENCH_NAMED_ENUM(Compute, records, all, none)

/// When the small blocks that last a whole run are allocated, which are cuBLAS's workspaces: where
/// PyTorch first needs them, right after the weights, or only in the second step.
OOMBENCH_NAMED_ENUM(LastingBlocks, usual, early, late)

inline constexpr std::int64_t kFirstStepsComputed = 3;
/// For the trial that a sweep takes its speed from: the median is then of five steps or more.
inline constexpr std::int64_t kFirstStepsComputedWhenTimed = 6;

/// Gives cuDNN's real workspace sizes for a card that need not be present. Throws Inconclusive.
using CudnnPlanner = std::unique_ptr<WorkspaceSource> (*)(const CardProfile& card);

/// A simulated trial's result is a function of this and nothing else.
struct TrialSpec {
  std::shared_ptr<const Job> job;
  AllocatorConfig allocator{};
  WorkspaceKind workspace = WorkspaceKind::estimate;
  DeviceSetup device{};
  std::int64_t batch = 1;
  std::int64_t seed = 0;
  std::int64_t steps = 1;
  Compute compute = Compute::records;
  std::int64_t first_steps_computed = kFirstStepsComputed;
  /// Makes the trial a burn-in on a real card, which ends after this long if not before.
  std::optional<double> duration_seconds{};
  bool keeps_history = false;
  /// Without them, every step is run and every batch is tried. Only SmallerBatches takes one that
  /// is not exact.
  bool shortcuts = true;
  LastingBlocks lasting_blocks = LastingBlocks::usual;
  int workspace_draw = 0;  ///< See EstimatedWorkspace. A real card has only cuDNN's own choices.
  std::optional<PlantedInput> planted{};
  CudnnPlanner planner = nullptr;  ///< Only `WorkspaceKind::cudnn` needs one. It is not sent.

  /// The lesser of the memory that is available and the allocator's own limit.
  [[nodiscard]] Bytes room_bytes() const {
    return std::min(device.available_bytes(), limit_of(allocator, device).value_or(kLargestSize));
  }
};

/// `spec`, with a changed copy of its job.
template <class Change>
TrialSpec with_job(TrialSpec spec, const Change& change) {
  auto job = std::make_shared<Job>(*spec.job);
  change(*job);
  spec.job = std::move(job);
  return spec;
}

inline TrialSpec without_validation(const TrialSpec& spec) {
  return with_job(spec, [](Job& job) { job.options.validation = {}; });
}

inline TrialSpec without_piling_up(const TrialSpec& spec) {
  return with_job(spec, [](Job& job) {
    job.options.extras = {.outside_pool_bytes = job.options.extras.outside_pool_bytes};
  });
}

}  // namespace oombench::engine
