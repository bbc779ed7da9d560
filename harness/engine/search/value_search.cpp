#include "harness/engine/search/value_search.hpp"

#include <fmt/core.h>

#include <bit>

#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/simulated_search.hpp"

namespace oombench::engine {
namespace {

/// Keeps the six highest bits, which loses less than 1/32.
std::int64_t rounded_down(std::int64_t value) {
  const auto unit =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value)) / 32);
  return unit > 1 ? value / unit * unit : value;
}

class ValueSearch {
 public:
  ValueSearch(const Cell& cell, const Target& target, const Evidence& simulation,
              const SweepSettings& settings)
      : cell_(cell),
        target_(target),
        simulation_(simulation),
        settings_(settings),
        batch_(settings.batch.value()),
        parameter_(searched_parameter(*cell.request.workload, settings.search)),
        // In many parameters, 0 stands for "no bound".
        lowest_(std::max<std::int64_t>(parameter_.lowest, 1)),
        start_(lowest_) {
    if (const auto* given = std::get_if<std::int64_t>(&cell.settings.parameters.at(parameter_.key)))
      start_ = std::max(start_, *given);
  }

  std::vector<SafeBatch> run() {
    std::int64_t value = edge(start_, parameter_.highest, [&](Candidate& candidate) {
      return could_fit(candidate.evidence.spec_of({.batch = batch_, .withheld = true}), 1) &&
             !candidate.evidence.first_failing({{batch_, 0, 1, true}});
    });
    std::vector<SafeBatch> results;
    for (const std::int64_t steps : settings_.steps) {
      results.push_back(settle(value, steps));
      value = results.back().value.value_or(0);
    }
    return results;
  }

 private:
  /// The cell at one value, and what is known of it.
  struct Candidate {
    Candidate(std::int64_t its_value, Evidence its_evidence, const SweepSettings& settings,
              std::int64_t first_confirming_seed)
        : value(its_value),
          evidence(std::move(its_evidence)),
          search(evidence, settings, first_confirming_seed) {}
    std::int64_t value;
    Evidence evidence;
    SimulatedSearch search;
  };

  /// Each value then costs several runs of the script, so the search takes coarser steps.
  [[nodiscard]] bool runs_script() const { return cell_.request.workload->script.has_value(); }

  /// The confirming seeds see only the value that the search seeds chose. If they fail it, the
  /// search goes on from 1% lower, and that counts as another attempt.
  SafeBatch settle(std::int64_t highest, std::int64_t steps) {
    for (std::int64_t attempts = 0; highest >= lowest_; ++attempts) {
      Candidate* found = at_or_below(edge(highest, highest, [&](Candidate& candidate) {
        return candidate.search.is_candidate(batch_, steps);
      }));
      if (found == nullptr) break;
      if (auto safe = found->search.confirm(batch_, steps, attempts)) {
        safe->value = found->value;
        return *safe;
      }
      highest = found->value - 1 - found->value / 100;
    }
    return {.steps = steps};
  }

  /// A value up to `highest` that passes where the next does not, or one below the lowest.
  std::int64_t edge(std::int64_t guess, std::int64_t highest,
                    const std::function<bool(Candidate&)>& passes) {
    const std::int64_t base = lowest_ - 1;
    const auto passes_at = [&](std::int64_t offset) {
      if (base + offset > highest) return false;
      Candidate* candidate = at_or_below(base + offset);
      // Below the cell's own value, an input is then too small for the network.
      return candidate != nullptr ? passes(*candidate) : base + offset < start_;
    };
    const std::int64_t first_rise = runs_script() ? std::max<std::int64_t>(guess, 1) : 1;
    return base + edge_near(guess - base, passes_at, first_rise);
  }

  /// Some networks take only multiples of their stride. Null if no value just below is valid.
  Candidate* at_or_below(std::int64_t value) {
    constexpr std::int64_t kLargestStride = 128;
    if (runs_script()) value = rounded_down(value);
    for (std::int64_t tried = value; tried >= lowest_ && tried > value - kLargestStride; --tried) {
      const auto [entry, is_new] = candidates_.try_emplace(tried);
      if (is_new) entry->second = make_candidate(tried);
      if (entry->second) return entry->second.get();
    }
    return nullptr;
  }

  std::unique_ptr<Candidate> make_candidate(std::int64_t value) const try {
    const TrialSpec spec =
        target_.place(with_value(cell_, parameter_.key, value).spec, settings_.headroom_percent);
    // Each value has confirming seeds of its own.
    return std::make_unique<Candidate>(
        value, simulation_.sibling(spec), settings_,
        kFirstConfirmingSeed + std::ssize(candidates_) * 10 * kMostConfirmingSeeds);
  } catch (const InvalidNetwork&) {
    return nullptr;
  }

  const Cell& cell_;
  const Target& target_;
  const Evidence& simulation_;
  const SweepSettings& settings_;
  std::int64_t batch_;
  const Parameter& parameter_;
  std::int64_t lowest_;
  std::int64_t start_;
  std::map<std::int64_t, std::unique_ptr<Candidate>> candidates_;
};

}  // namespace

const Parameter& searched_parameter(const Workload& workload, const std::string& key) {
  Names numbers;
  for (const Parameter& parameter : workload.parameters) {
    if (!parameter.choices.empty() || parameter.is_path) continue;
    if (parameter.key == key) return parameter;
    numbers.push_back(parameter.key);
  }
  throw UsageError(fmt::format("cannot search {}: {}", in_quotes(workload.name),
                               unknown_name("numeric parameter", key, numbers)));
}

Cell with_value(const Cell& cell, const std::string& key, std::int64_t value) {
  CellRequest request = cell.request;
  request.parameters[key] = value;
  return make_cell(request);
}

std::vector<SafeBatch> find_safe_values(const Cell& cell, const Target& target,
                                        const Evidence& simulation, const SweepSettings& settings) {
  return ValueSearch(cell, target, simulation, settings).run();
}

}  // namespace oombench::engine
