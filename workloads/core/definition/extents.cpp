#include "workloads/core/definition/extents.hpp"

#include <charconv>

#include "workloads/core/graph/errors.hpp"

namespace oombench::inline workloads {

std::optional<ExtentRange> parse_extent_range(std::string_view text) {
  const auto take = [&](std::string_view prefix, std::int64_t& value) {
    if (!text.starts_with(prefix)) return false;
    const auto read =
        std::from_chars(text.data() + prefix.size(), text.data() + text.size(), value);
    text.remove_prefix(read.ptr - text.data());
    return read.ec == std::errc() && value >= 1 && value <= kLargestChosenExtent;
  };
  ExtentRange range;
  const bool is_range = take("", range.low) && take("..", range.high) &&
                        (text.empty() || take(":", range.step)) && text.empty();
  if (!is_range || range.low > range.high || range.count() > kMostExtentsInARange)
    return std::nullopt;
  return range;
}

Parameter extent(std::string key, std::int64_t default_value, std::string meaning) {
  Parameter parameter = number(std::move(key), default_value, default_value == 0 ? 0 : 1,
                               kLargestChosenExtent, std::move(meaning));
  parameter.is_extent = true;
  return parameter;
}

Dim draw_extent(Inputs& inputs, const Arguments& arguments, const std::string& key) {
  if (const auto* fixed = std::get_if<std::int64_t>(&arguments.values.at(key))) return *fixed;
  const ExtentRange range = parse_extent_range(arguments.word(key)).value();
  Distribution extents{.columns = {key}, .rows = {}, .held_for_steps = 1};
  for (std::int64_t value = range.low; value <= range.high; value += range.step)
    extents.rows.push_back({{value}});
  return inputs.draw(std::move(extents))[0];
}

Parameter image_sizes_parameter() {
  return {.key = "sizes",
          .meaning = "the width and height of your own images",
          .default_value = "",
          .is_path = true};
}

Parameter sizes_parameter_of(const Workload& workload) {
  Parameter parameter = image_sizes_parameter();
  if (workload.sizes_are_of_images()) return parameter;
  parameter.meaning = "your own frames' counts, in the columns";
  for (const std::string& column : workload.size_columns) parameter.meaning += " " + column;
  return parameter;
}

Workload with_image_sizes(Workload workload, const std::shared_ptr<const Distribution>& sizes) {
  auto own = std::make_shared<Distribution>(*sizes);
  own->is_users = true;
  workload.image_sizes = std::move(own);
  if (workload.sizes_are_of_images() && workload.input_cap != "max_side") {
    workload.input_cap = "max_side";
    workload.parameters.push_back(number(
        "max_side", 0, 0, 65536, "larger images are scaled down to this long side; 0: no cap"));
  }
  workload.parameters.push_back(sizes_parameter_of(workload));
  return workload;
}

std::optional<PaddedImageSize> draw_padded_image_size(Inputs& inputs, const Arguments& arguments) {
  if (!arguments.image_sizes) return std::nullopt;
  Distribution sizes = *arguments.image_sizes;
  const std::int64_t cap = arguments.number("max_side");
  for (Distribution::Row& row : sizes.rows) {
    const std::int64_t longer = std::max(row.values[0], row.values[1]);
    if (cap == 0 || longer <= cap) continue;
    for (std::int64_t& side : row.values) side = (side * cap + longer - 1) / longer;
  }
  const std::vector<Dim> size = inputs.draw(std::move(sizes));
  return PaddedImageSize{max_over_samples(size[1]), max_over_samples(size[0])};
}

}  // namespace oombench::inline workloads
