#include "workloads/core/inputs/coco.hpp"

#include <array>
#include <functional>

namespace oombench::inline workloads {
namespace {

struct SizeCount {
  int width;
  int height;
  int images;
};

struct CountRange {
  int last;
  int weight_of_each;
};

/// Adds to a mosaic an image that keeps `percent` of its objects. The chances are by count.
std::vector<double> with_image(const std::vector<double>& chances, const Distribution& objects,
                               int percent) {
  double total = 0;
  for (const auto& row : objects.rows) total += static_cast<double>(row.weight);
  std::vector<double> after(chances.size() + objects.rows.back().values[0]);
  for (const auto& row : objects.rows) {
    const std::int64_t kept = (row.values[0] * percent + 50) / 100;
    const double chance = static_cast<double>(row.weight) / total;
    for (std::size_t count = 0; count < chances.size(); ++count)
      after[count + kept] += chances[count] * chance;
  }
  return after;
}

Distribution mosaic_instance_counts() {
  static const std::vector<std::array<int, 4>> mosaics = {
#include "mosaic_shares.inc"  // From scripts/dev/record_mosaic.py.
  };
  const Distribution objects = coco_instance_counts();
  std::vector<double> sums;
  for (const auto& percents : mosaics) {
    std::vector<double> chances = {1};
    for (const int percent : percents) chances = with_image(chances, objects, percent);
    sums.resize(chances.size());
    std::transform(sums.begin(), sums.end(), chances.begin(), sums.begin(), std::plus());
  }
  sums[1] += sums[0];  // An empty mosaic is given one object, so that no batch is without any.
  Distribution counts{.columns = {"instances"}, .rows = {}};
  for (std::int64_t count = 1; count < std::ssize(sums); ++count) {
    constexpr double kWeightOfAMosaic = 1e8;
    const auto weight = static_cast<std::int64_t>(sums[count] * kWeightOfAMosaic);
    if (weight > 0) counts.rows.push_back({.values = {count}, .weight = weight});
  }
  return counts;
}

}  // namespace

Distribution coco_image_sizes(Grouping grouping) {
  static const std::vector<SizeCount> counts = {
#include "coco_sizes.inc"  // Generated from coco_sizes.csv.
  };
  Distribution sizes{.columns = {"width", "height"}, .rows = {}};
  for (const auto& [width, height, images] : counts)
    sizes.rows.push_back({.values = {width, height}, .weight = images});
  return grouped(std::move(sizes), grouping);
}

Distribution coco_instance_counts() {
  // clang-format off
  constexpr std::array<CountRange, 14> kRanges = {{
      {1, 12500}, {2, 18500}, {3, 11500}, {4, 8500}, {5, 6600}, {7, 4900}, {10, 3300},
      {14, 2250}, {19, 1500}, {25, 650}, {33, 240}, {45, 62}, {60, 13}, {93, 2}}};
  // clang-format on
  Distribution counts{.columns = {"instances"}, .rows = {}};
  std::int64_t instances = 1;
  for (const auto& [last, weight] : kRanges) {
    for (; instances <= last; ++instances) {
      counts.rows.push_back({.values = {instances}, .weight = weight});
    }
  }
  return counts;
}

Distribution coco_mosaic_instance_counts() {
  static const Distribution counts = mosaic_instance_counts();
  return counts;
}

}  // namespace oombench::inline workloads
