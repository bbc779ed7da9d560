#include "workloads/core/inputs/sampler.hpp"

#include <algorithm>

#include "workloads/core/inputs/random.hpp"

namespace oombench::inline workloads {
namespace {

/// As std::upper_bound, for a ticket below the last end. It has no branch on the ticket, which is
/// random and would be mispredicted at every second turn.
std::size_t row_with(std::uint64_t ticket, const std::vector<std::uint64_t>& ends) {
  std::size_t row = 0;
  for (std::size_t left = ends.size(); left > 1; left -= left / 2)
    row += static_cast<std::size_t>(ends[row + left / 2 - 1] <= ticket) * (left / 2);
  return row;
}

}  // namespace

Sampler::Sampler(const Inputs& inputs) : variable_count_(inputs.variable_count()) {
  for (const Distribution& distribution : inputs.distributions) {
    std::vector<const Distribution::Row*> rows;
    for (const auto& row : distribution.rows) rows.push_back(&row);
    std::stable_sort(rows.begin(), rows.end(),
                     [](auto* a, auto* b) { return a->group < b->group; });

    Table& table = tables_.emplace_back();
    table.width = static_cast<int>(distribution.columns.size());
    table.held_for_steps = std::max<std::int64_t>(distribution.held_for_steps, 1);
    table.at_load = distribution.at_load;
    table.opening = distribution.opening;
    std::uint64_t tickets = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      table.values.insert(table.values.end(), rows[i]->values.begin(), rows[i]->values.end());
      tickets += static_cast<std::uint64_t>(rows[i]->weight);
      table.row_ends.push_back(tickets);
      if (i + 1 == rows.size() || rows[i + 1]->group != rows[i]->group) {
        table.group_ends.push_back(tickets);
        table.groups.push_back(rows[i]->group);
      }
    }
  }
}

void Sampler::draw(std::uint64_t seed, std::int64_t step, std::span<std::int64_t> values) const {
  std::size_t first_variable = 0;
  for (const Table& table : tables_) {
    const auto turn = static_cast<std::uint64_t>(step / table.held_for_steps);
    const std::uint64_t key = mix(mix(mix(0, seed), turn), first_variable);
    const auto& groups = table.group_ends;
    auto group = std::upper_bound(groups.begin(), groups.end(), key % groups.back());
    const bool is_planted = planted_ && &table == &tables_.at(planted_->distribution) &&
                            step >= 0 &&
                            step / table.held_for_steps == planted_->step / table.held_for_steps;
    if (is_planted) {
      const auto own = std::find(table.groups.begin(), table.groups.end(), planted_->group);
      if (own != table.groups.end()) group = groups.begin() + (own - table.groups.begin());
    }
    const std::uint64_t first_ticket = group == groups.begin() ? 0 : *(group - 1);

    std::uint64_t sample = 0;
    for (std::size_t at = first_variable; at < values.size(); at += variable_count_) {
      const std::uint64_t ticket = first_ticket + mix(key, sample++) % (*group - first_ticket);
      std::copy_n(&table.values[row_with(ticket, table.row_ends) * table.width], table.width,
                  &values[at]);
    }
    if (seed == 0 && step >= 0 && step < std::ssize(table.opening))
      values[first_variable] = table.opening[step];
    if (is_planted)
      std::copy(planted_->values.begin(), planted_->values.end(), &values[first_variable]);
    if (step == kLoading)
      std::copy(table.at_load.begin(), table.at_load.end(), &values[first_variable]);
    first_variable += table.width;
  }
}

}  // namespace oombench::inline workloads
