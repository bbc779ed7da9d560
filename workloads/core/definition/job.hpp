#pragma once

#include <cstdint>
#include <memory>

#include "workloads/core/definition/recording.hpp"
#include "workloads/core/graph/graph.hpp"
#include "workloads/core/inputs/inputs.hpp"
#include "workloads/core/program/program.hpp"

namespace oombench::inline workloads {

enum class Framework : std::uint8_t { eager, darknet, caffe, recorded };
enum class Mode : std::uint8_t { train, infer };
enum class Optimizer : std::uint8_t { sgd, adam, adamw };
enum class Precision : std::uint8_t { fp32, amp, amp_bf16 };

/// What becomes of the gradients between steps: dropped, or zeroed where they are.
enum class ZeroGrad : std::uint8_t { none, keep };

struct ValidationOptions {
  std::int64_t every = 0;  ///< In steps; 0 for never.
  std::int64_t batch = 0;  ///< 0 for the training batch.
  std::int64_t passes = 1;
  bool gradients = false;  ///< The script forgot torch.no_grad().
  bool also_at_start = false;

  /// A run must be this long to meet the pool as an earlier validation has left it.
  [[nodiscard]] std::int64_t steps_for_two() const { return 2 * every; }
};

/// What a training script allocates beside running its network.
struct ExtraAllocations {
  std::int64_t leak_bytes = 0;  ///< Kept each step, for ever.
  std::int64_t epoch_steps =
      0;  ///< If not 0, each step keeps `epoch_kept_bytes` until the epoch ends.
  std::int64_t epoch_kept_bytes = 0;
  std::int64_t outside_pool_bytes = 0;  ///< Taken with cudaMalloc each step, and given back.
  bool has_recorded_leak = false;       ///< The job's recording has leaks, and they take effect.

  [[nodiscard]] bool leak() const { return leak_bytes > 0 || has_recorded_leak; }
  [[nodiscard]] bool pile_up() const { return leak() || (epoch_steps > 0 && epoch_kept_bytes > 0); }
};

struct JobOptions {
  Mode mode = Mode::train;
  Optimizer optimizer = Optimizer::sgd;
  ZeroGrad zero_grad = ZeroGrad::none;
  Layout layout = Layout::nchw;
  Precision precision = Precision::fp32;
  WorkspacePolicy conv_search = WorkspacePolicy::first_that_fits;
  ValidationOptions validation{};
  ExtraAllocations extras{};
  std::int64_t ranks = 1;  ///< Of DistributedDataParallel. A trial is one of them.
  std::int64_t nccl_reserve_bytes = 0;
  std::int64_t blas_workspace_bytes = 0;  ///< 0 for PyTorch's default.
  /// Of the card, which decides the attention kernel. It is set for each trial, and is not sent.
  int compute_capability = 0;

  [[nodiscard]] bool is_distributed() const { return ranks > 1 && mode == Mode::train; }
};

/// A network, its data and how it is run: all that decides what is asked of memory, bar the batch
/// size and the seed. Plain data, so it can be sent to another process.
struct Job {
  Graph graph;
  Inputs inputs;
  Framework framework = Framework::eager;
  JobOptions options;
  /// The network as it is validated, and its data. Empty unless the options ask for validation.
  Graph validation_graph;
  Inputs validation_inputs;
  /// Takes the place of the graph for a user's script. It is not sent.
  std::shared_ptr<const Recording> recording;
};

}  // namespace oombench::inline workloads
