#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/core/graph/dim.hpp"

namespace oombench::inline workloads {

/// A weighted table from which each sample draws one row. Integers only, so that a seed draws the
/// same rows on every machine.
struct Distribution {
  struct Row {
    std::vector<std::int64_t> values;  ///< One for each column.
    std::int64_t weight = 1;
    /// All samples of a step come from one group, as a sampler that groups by shape arranges.
    int group = 0;
  };

  std::vector<std::string> columns;
  std::vector<Row> rows;
  /// If not 0, one row serves all samples of this many steps, as in multi-scale training.
  std::int64_t held_for_steps = 0;
  /// If not empty, the values in force while the network is loaded.
  std::vector<std::int64_t> at_load{};
  /// It is the user's own data set, so every epoch meets every row. No draw depends on this.
  bool is_users = false;
  /// Of a table with one column, held for one step: what seed 0 gives in its first steps.
  std::vector<std::int64_t> opening{};
};

/// Puts one row of a distribution in the place of the first sample of one step.
struct PlantedInput {
  std::int64_t step = 0;
  std::size_t distribution = 0;
  std::vector<std::int64_t> values;
  int group = 0;  ///< The rest of that step's samples come from it.

  friend bool operator==(const PlantedInput&, const PlantedInput&) = default;
};

/// Every whole number from `low` to `high`, equally likely.
Distribution uniform(std::string column, std::int64_t low, std::int64_t high);

enum class Grouping : bool { none, by_orientation };

/// A table of width and height, with tall images in a group of their own if `grouping` says so.
Distribution grouped(Distribution image_sizes, Grouping grouping);

/// Everything about a job's samples that varies. Variables are numbered through the columns of
/// the distributions, in order.
struct Inputs {
  std::vector<Distribution> distributions;

  /// Returns the current sample's value of each column. A single row gives constants.
  std::vector<Dim> draw(Distribution distribution);

  [[nodiscard]] int variable_count() const;
};

}  // namespace oombench::inline workloads
