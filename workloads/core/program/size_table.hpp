#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "workloads/core/graph/dim.hpp"
#include "workloads/core/inputs/sampler.hpp"

namespace oombench::inline workloads {

using SizeId = std::uint32_t;

/// Every extent and byte count of a program, as straight-line arithmetic with nothing repeated.
class SizeTable {
 public:
  SizeTable() = default;
  SizeTable(const Inputs& inputs, std::int64_t batch);

  /// `dim` must come from an unrolled graph.
  SizeId intern(const Dim& dim);

  /// Adds a size that no formula gives. `rule` reads the values of sizes that were added before.
  using Rule = std::function<std::int64_t(std::span<const std::int64_t> values)>;
  SizeId derive(Rule rule);

  void plant(std::optional<PlantedInput> input) { sampler_.plant(std::move(input)); }

  /// False when every step of every seed has the same sizes.
  [[nodiscard]] bool varies() const { return varies_; }
  [[nodiscard]] bool varies(SizeId id) const { return id < drawn_count_ || is_computed_[id]; }
  [[nodiscard]] SizeId count() const { return static_cast<SizeId>(initial_.size()); }

  /// Sets `values[id]` for every id. Pass the same vector each step, empty at first: constants are
  /// written only once.
  void evaluate(std::uint64_t seed, std::int64_t step, std::vector<std::int64_t>& values) const;
  [[nodiscard]] std::int64_t first_drawn(std::uint64_t seed, std::int64_t step) const;

 private:
  struct Formula {
    Dim::Kind kind;
    SizeId result;
    SizeId left;
    SizeId right;
  };

  Sampler sampler_;
  std::size_t drawn_count_ = 0;  ///< The drawn variables take the lowest ids.
  bool varies_ = false;
  std::vector<std::int64_t> initial_;
  std::vector<bool> is_computed_;
  std::vector<Formula> formulas_;
  std::vector<std::pair<SizeId, Rule>> rules_;
  std::unordered_map<Dim, SizeId, DimHash> known_;
};

}  // namespace oombench::inline workloads
