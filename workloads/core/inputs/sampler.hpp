#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "workloads/core/inputs/inputs.hpp"

namespace oombench::inline workloads {

/// Stands for a step while the network is loaded.
inline constexpr std::int64_t kLoading = std::numeric_limits<std::int64_t>::min();

/// Draws a step's variables. A sample's values depend on the seed, the step and its index alone,
/// so a smaller batch sees the first samples of a larger one.
class Sampler {
 public:
  Sampler() = default;
  explicit Sampler(const Inputs& inputs);

  [[nodiscard]] int variable_count() const { return variable_count_; }

  void plant(std::optional<PlantedInput> input) { planted_ = std::move(input); }

  /// Fills `values` with one sample after another, `variable_count()` numbers each.
  void draw(std::uint64_t seed, std::int64_t step, std::span<std::int64_t> values) const;

 private:
  /// A distribution's rows in order of group, so that each group is a range of tickets.
  struct Table {
    int width = 0;
    std::int64_t held_for_steps = 1;
    std::vector<std::int64_t> at_load;
    std::vector<std::int64_t> opening;
    std::vector<std::int64_t> values;
    std::vector<std::uint64_t> row_ends;
    std::vector<std::uint64_t> group_ends;
    std::vector<int> groups;
  };

  std::vector<Table> tables_;
  int variable_count_ = 0;
  std::optional<PlantedInput> planted_;
};

}  // namespace oombench::inline workloads
