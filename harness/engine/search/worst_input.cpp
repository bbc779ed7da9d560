#include "harness/engine/search/worst_input.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "harness/base/parse.hpp"
#include "harness/engine/search/settings.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {
namespace {

std::string row_text(const Distribution& table, const std::vector<std::int64_t>& values) {
  Names parts;
  for (std::size_t i = 0; i < values.size(); ++i)
    parts.push_back(fmt::format("{}={}", table.columns.at(i), values[i]));
  return join(parts, ",");
}

double draws_in(const Distribution& table, std::int64_t batch, std::int64_t steps) {
  const double per_step = table.held_for_steps > 0 ? 1 / static_cast<double>(table.held_for_steps)
                                                   : static_cast<double>(batch);
  return std::ceil(per_step * static_cast<double>(steps));
}

/// How many of the first rows have, together, at most that chance of being met. It is never all.
std::size_t count_rarer_than(double chance, const std::vector<const Distribution::Row*>& rows,
                             double draws) {
  double total = 0;
  for (const auto* row : rows) total += static_cast<double>(row->weight);
  std::size_t count = 0;
  for (double weight = 0; count + 1 < rows.size(); ++count) {
    weight += static_cast<double>(rows[count]->weight);
    if (1 - std::pow(1 - weight / total, draws) > chance) break;
  }
  return count;
}

}  // namespace

InputRanking::InputRanking(const Job& job) : job_(job) {
  if (job.inputs.distributions.empty()) return;
  // A second sample shows what an input costs by making its neighbours' padding grow.
  Program program = compile(job, std::min<std::int64_t>(2, largest_batch(job)));
  std::map<const Section*, std::map<SizeId, double>> uses_by_step;
  const auto uses_in = [&](const Section& step) -> const auto& {
    const auto [entry, is_new] = uses_by_step.try_emplace(&step);
    for (std::size_t i = 0; is_new && i < step.size(); ++i) {
      if (step[i].kind == Instruction::Kind::allocate) ++entry->second[step[i].bytes];
    }
    return entry->second;
  };
  std::vector<std::int64_t> sizes;
  for (const Distribution& table : job.inputs.distributions) {
    std::vector<std::pair<double, const Distribution::Row*>> rows;
    for (const Distribution::Row& row : table.rows) {
      program.sizes.plant(PlantedInput{0, ranked_.size(), row.values, row.group});
      program.sizes.evaluate(0, 0, sizes);
      double bytes = 0;
      const Section& step =
          program.recorded_steps.empty() ? program.later_step : program.recorded_steps.at(sizes[0]);
      for (const auto& [size, count] : uses_in(step))
        bytes += count * static_cast<double>(sizes[size]);
      rows.emplace_back(bytes, &row);
    }
    // Rows that a neighbour's size hides are told apart by their own values.
    std::stable_sort(rows.begin(), rows.end(), [](const auto& a, const auto& b) {
      return std::tie(a.first, a.second->values) > std::tie(b.first, b.second->values);
    });
    auto& ranked = ranked_.emplace_back();
    for (const auto& entry : rows) ranked.push_back(entry.second);
  }
}

std::vector<PlantedInput> InputRanking::worst_for(std::int64_t batch, std::int64_t steps) const {
  constexpr double kChanceIgnored = 0.01;
  // A network that is reallocated for each size is tried on `seed_of_largest_size` instead.
  if (traits_of(job_.framework).resizes_network) return {};
  std::vector<PlantedInput> worst;
  for (std::size_t i = 0; i < ranked_.size(); ++i) {
    const Distribution& table = job_.inputs.distributions[i];
    const double draws = draws_in(table, batch, steps) * static_cast<double>(job_.options.ranks);
    const Distribution::Row& row =
        *ranked_[i].at(table.is_users ? 0 : count_rarer_than(kChanceIgnored, ranked_[i], draws));
    worst.push_back({0, i, row.values, row.group});
  }
  return worst;
}

std::shared_ptr<const Job> InputRanking::without_spikes(std::int64_t batch) const {
  auto reduced = std::make_shared<Job>(job_);
  for (std::size_t i = 0; i < ranked_.size(); ++i) {
    const Distribution& table = job_.inputs.distributions[i];
    std::set<std::vector<std::int64_t>> spikes;
    for (std::size_t rank = count_rarer_than(0.5, ranked_[i], draws_in(table, batch, 1));
         rank-- > 0;)
      spikes.insert(ranked_[i][rank]->values);
    const auto is_spike = [&](const Distribution::Row& row) { return spikes.contains(row.values); };
    for (Inputs* inputs : {&reduced->inputs, &reduced->validation_inputs}) {
      for (Distribution& its : inputs->distributions) {
        if (its.columns == table.columns &&
            !std::all_of(its.rows.begin(), its.rows.end(), is_spike))
          std::erase_if(its.rows, is_spike);
        its.opening.clear();
      }
    }
  }
  return reduced;
}

std::shared_ptr<const Job> without_input(const Job& job, const PlantedInput& input) {
  auto reduced = std::make_shared<Job>(job);
  reduced->inputs.distributions.at(input.distribution).opening.clear();
  auto& rows = reduced->inputs.distributions[input.distribution].rows;
  std::erase_if(rows, [&](const Distribution::Row& row) { return row.values == input.values; });
  return rows.empty() ? nullptr : reduced;
}

std::string planted_text(const Job& job, const PlantedInput& input) {
  return fmt::format("{}:{}", input.step,
                     row_text(job.inputs.distributions.at(input.distribution), input.values));
}

PlantedInput parse_planted(const Job& job, const std::string& text, const std::string& what) {
  const std::vector<Distribution>& tables = job.inputs.distributions;
  if (tables.empty()) throw UsageError(what + ": this workload's input does not vary");
  const std::size_t colon = text.find(':');
  for (std::size_t i = 0; i < tables.size() && colon != std::string::npos; ++i) {
    for (const Distribution::Row& row : tables[i].rows) {
      if (text.substr(colon + 1) == row_text(tables[i], row.values))
        return {parse_integer(text.substr(0, colon), what, 0, kMostSteps), i, row.values,
                row.group};
    }
  }
  throw UsageError(
      fmt::format("{}: {} is not a step and one of the workload's inputs, such as 50:{}", what,
                  in_quotes(text), printable(row_text(tables[0], tables[0].rows[0].values))));
}

}  // namespace oombench::engine
