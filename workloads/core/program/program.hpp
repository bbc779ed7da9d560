#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workloads/core/graph/graph.hpp"
#include "workloads/core/program/size_table.hpp"

namespace oombench::inline workloads {

/// Names one piece of device memory while it is allocated.
using Slot = std::uint32_t;

enum class Layout : std::uint8_t { nchw, channels_last };

/// A tensor as an operator sees it.
struct Buffer {
  Slot slot = 0;
  DType type = DType::f32;
  std::vector<SizeId> shape;
};

/// How a framework chooses among cuDNN's ways of running a convolution.
enum class WorkspacePolicy : std::uint8_t {
  /// PyTorch: in the order of cuDNN's heuristics, the first whose workspace can be allocated.
  first_that_fits,
  /// PyTorch with cudnn.benchmark: times the engines when it first meets a problem, in one buffer
  /// as large as the hungriest wants, and then empties its cache.
  benchmark,
  /// Darknet: one buffer for all convolutions, as large as any wants under a limit of 2 GB.
  shared,
  /// Caffe with cuDNN: each layer has three buffers a group, under 8 MiB each; or none if they
  /// fail.
  per_layer,
  /// Caffe's own engine: the layer's column buffer is all that there is.
  column_buffer,
};

/// Whether workspace is taken from the pool for each call, and not owned by the network.
constexpr bool borrows_workspace(WorkspacePolicy policy) {
  return policy <= WorkspacePolicy::benchmark;
}

/// A run's convolution as cuDNN sees it: y = x * w, with `direction` saying which one is computed.
/// A transposed convolution is the same thing with x and y exchanged.
struct Convolution {
  Direction direction = Direction::forward;
  TensorId x = 0;
  TensorId w = 0;
  TensorId y = 0;
  WorkspacePolicy policy = WorkspacePolicy::first_that_fits;
  std::optional<Slot> workspace{};  ///< If it owns one: its node's second output.
};

/// One operator on particular buffers. The node's tensor ids index Routine::buffers.
struct Run {
  Node node;
  SizeId extent = 0;  ///< Where to find the value of the node's `extent` attribute.
  std::optional<Convolution> convolution;
  std::optional<Slot> blas_workspace{};  ///< Of a matrix product, if the pool provides it.
};

/// Allocating a slot that has memory does nothing, and so does freeing one that has none.
struct Instruction {
  enum class Kind : std::uint8_t {
    allocate,
    free,
    run,
    allocate_raw,  ///< Straight from the device, beside the pool.
    free_raw,
    allocate_workspace,  ///< At least `bytes`, and what the convolutions that own the slot want.
    allocate_for_epoch,  ///< Has no slot, and is freed when the epoch ends.
    allocate_for_ever,   ///< Has no slot: a leak.
  };

  Kind kind = Kind::run;
  Slot slot = 0;
  SizeId bytes = 0;
  std::uint32_t run = 0;  ///< What to run, or what an allocation is for.
};

using Section = std::vector<Instruction>;

/// What the instructions for one network, at one batch size, refer to.
struct Routine {
  SizeTable sizes;
  std::vector<Buffer> buffers;
  std::vector<Run> runs;
  std::vector<std::string> layers;
  Layout layout = Layout::nchw;  ///< Of every buffer with four or five axes.
};

/// Passes over held-out data, with which every `every`th step ends.
struct Validation : Routine {
  std::int64_t every = 1;
  std::int64_t passes = 1;
  bool also_at_start = false;  ///< As the first thing in step 0.
  Section load;
  Section pass;
  /// What a pass leaves in the loop's variables, until the next pass has replaced it.
  std::vector<Slot> results;

  [[nodiscard]] bool ends(std::int64_t step) const { return (step + 1) % every == 0; }
  [[nodiscard]] bool has_run_by(std::int64_t step) const {
    return also_at_start || step + 1 >= every;
  }
  /// What to evaluate the sizes at. It is negative, so that no training step draws the same.
  [[nodiscard]] std::int64_t draw_of(std::int64_t step, std::int64_t pass_index) const {
    return -1 - (step / every * passes + pass_index);
  }
};

/// As a step ends, `to` is freed and takes over the memory of `from`. So a tensor can outlive the
/// one that the next step makes in its place.
struct Handover {
  Slot from = 0;
  Slot to = 0;
};

/// What a job does to a device at one batch size.
struct Program : Routine {
  Section load;
  Section first_step;  ///< Differs by creating what later steps carry, such as optimizer state.
  Section later_step;
  Section resize;  ///< Begins the first step, and every `resize_every`th after it.
  std::int64_t resize_every = 1;
  std::optional<Validation> validation;
  std::int64_t epoch_steps = 1;
  Slot slot_count = 0;
  /// Of a recorded script. The first variable that a step draws chooses one in place of
  /// `later_step`.
  std::vector<Section> recorded_steps;
  std::vector<Handover> handovers;

  [[nodiscard]] const Section& section_of(std::int64_t step, std::uint64_t seed = 0) const {
    if (step == 0) return first_step;
    return recorded_steps.empty() ? later_step : recorded_steps.at(sizes.first_drawn(seed, step));
  }
  /// Whether any size depends on what is drawn.
  [[nodiscard]] bool varies() const {
    return sizes.varies() || (validation && validation->sizes.varies());
  }
};

}  // namespace oombench::inline workloads
