#pragma once

#include <array>
#include <string>
#include <vector>

#include "workloads/core/program/program.hpp"

namespace oombench::inline workloads {

/// A convolution as cuDNN sees it: y = x * w.
struct RecordedConvolution {
  Direction direction = Direction::forward;
  DType type = DType::f32;
  std::array<std::vector<std::int64_t>, 3> shapes;  ///< Of x, w and y.
  std::array<Spatial, 3> stride_padding_dilation{};
  bool transposed = false;

  // NOLINTNEXTLINE(modernize-use-nullptr, readability-implicit-bool-conversion)
  friend auto operator<=>(const RecordedConvolution&, const RecordedConvolution&) = default;
};

struct RecordedEvent {
  enum class Kind : std::uint8_t { allocate, free, leak, convolve };

  Kind kind = Kind::allocate;
  Slot slot = 0;
  std::int64_t bytes = 0;
  bool grows = false;  ///< In proportion to the batch. Of a convolution, its x and y do.
  std::uint32_t site = 0;
  Phase phase = Phase::forward;
  std::uint32_t convolution = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr, readability-implicit-bool-conversion)
  friend auto operator<=>(const RecordedEvent&, const RecordedEvent&) = default;
};

/// What a user's script asked of memory at one batch size, in a form that can be run at another,
/// and with its steps in another order.
struct Recording {
  using Events = std::vector<RecordedEvent>;

  std::int64_t batch = 1;
  std::int64_t largest_batch = 1;
  std::vector<std::string> sites;  ///< Lines of the script.
  std::vector<RecordedConvolution> convolutions;
  Layout layout = Layout::nchw;
  WorkspacePolicy conv_search = WorkspacePolicy::first_that_fits;

  Events load;
  Events first_step;
  std::vector<Events> later_steps;  ///< Each differs from the others.
  std::vector<std::int64_t> order;  ///< Which of those each step after the first was.
  std::vector<Handover> handovers;
  Slot slot_count = 0;
};

}  // namespace oombench::inline workloads
