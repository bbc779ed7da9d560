#pragma once

#include <optional>
#include <string_view>

#include "workloads/core/definition/workload.hpp"

// Input sizes that the user chooses: as a range, or as a table of images.

namespace oombench::inline workloads {

/// `low`, `low + step` and so on, up to `high`.
struct ExtentRange {
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t step = 1;

  [[nodiscard]] std::int64_t count() const { return (high - low) / step + 1; }
};

inline constexpr std::int64_t kLargestChosenExtent = std::int64_t{1} << 24;
inline constexpr std::int64_t kMostExtentsInARange = std::int64_t{1} << 16;

/// "320..640", or "320..640:32" for every 32nd. Nothing, unless it keeps to the limits above.
std::optional<ExtentRange> parse_extent_range(std::string_view text);

/// A parameter that takes a number or a range. A default of 0 means that the user must set it.
Parameter extent(std::string key, std::int64_t default_value, std::string meaning);

/// The extent of that parameter for the whole batch. Each call draws anew.
Dim draw_extent(Inputs& inputs, const Arguments& arguments, const std::string& key);

/// `workload`, fed from the user's table, with the parameter `sizes` to name it. For images it also
/// gets `max_side`, which caps them.
Workload with_image_sizes(Workload workload, const std::shared_ptr<const Distribution>& sizes);
Parameter image_sizes_parameter();
Parameter sizes_parameter_of(const Workload& workload);

struct PaddedImageSize {
  Dim height;
  Dim width;
};

/// Draws an image for each sample from the user's table, and pads the batch to the largest.
/// Nothing if there is no table.
std::optional<PaddedImageSize> draw_padded_image_size(Inputs& inputs, const Arguments& arguments);

}  // namespace oombench::inline workloads
