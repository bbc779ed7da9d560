#include "harness/app/sweep/shards.hpp"

#include <fmt/core.h>

#include <map>

namespace oombench::app {
namespace {

/// Why two results cannot be shards of one sweep, if they cannot.
std::optional<std::string> conflict_between_shards(const RunDocument& a, const RunDocument& b) {
  if (auto conflict = conflict_between(a, b)) return conflict;
  if (a.plan != b.plan)
    return "they differ in workloads, parameters, allocators, precisions or workspace";
  if (a.fact("oombench") != b.fact("oombench"))
    return "they come from different versions of oombench";
  return std::nullopt;
}

/// A name that was not UTF-8 was mended when it was stored, so its digest cannot be made again.
bool has_the_planned_cells(const RunDocument& whole) {
  if (to_json_text(whole).find("\uFFFD") != std::string::npos) return true;
  const auto matches = [&](engine::Compute compute) {
    return plan_digest(whole.cells, compute) == whole.plan;
  };
  return matches(engine::Compute::records) || matches(engine::Compute::all) ||
         matches(engine::Compute::none);
}

/// All that two runs of one shard must agree in.
std::string findings_of(RunDocument document) {
  document.timing = {};
  document.environment = {};
  return to_json_text(document);
}

std::map<std::int64_t, const RunDocument*> by_index(const std::vector<StoredRun>& parts) {
  std::map<std::int64_t, const StoredRun*> seen;
  std::map<std::int64_t, const RunDocument*> shards;
  for (const StoredRun& part : parts) {
    const auto refuse = [&](const StoredRun& other, const std::string& reason) {
      throw UsageError(fmt::format("'{}' and '{}' conflict: {}", printable(other.file.string()),
                                   printable(part.file.string()), reason));
    };
    if (const auto conflict = conflict_between_shards(parts[0].document, part.document))
      refuse(parts[0], *conflict);
    if (const auto contradiction = contradiction_in(part.document))
      throw UsageError(
          fmt::format("cannot use '{}': {}", printable(part.file.string()), *contradiction));
    const Shard shard = part.document.shard;
    const StoredRun& first = *seen.emplace(shard.index, &part).first->second;
    if (&first != &part && findings_of(first.document) != findings_of(part.document)) {
      refuse(first,
             fmt::format("both are shard {}/{}, with different results", shard.index, shard.count));
    }
    shards[shard.index] = &first.document;
  }
  return shards;
}

/// The shards' cards differ in memory only by noise. The whole states the largest, which claims
/// least.
void absorb_provenance(RunDocument& whole, const RunDocument& part) {
  if (part.card.usable_bytes > whole.card.usable_bytes) whole.card = part.card;
  whole.timing.started_at = std::min(whole.timing.started_at, part.timing.started_at);
  whole.timing.seconds = std::max(whole.timing.seconds, part.timing.seconds);
  for (const auto& [name, value] : part.environment) {
    std::string& known = whole.environment.emplace(name, value).first->second;
    const Names values = split(known, ';');
    if (std::find(values.begin(), values.end(), value) == values.end()) known += ";" + value;
  }
}

}  // namespace

std::string plan_digest(const std::vector<CellResult>& cells, engine::Compute compute) {
  std::string plan;
  for (const CellResult& cell : cells) {
    plan += fmt::format("{} {} {} {} {}\n", cell.workload, cell.definition, cell.allocator,
                        cell.workspace, cell.co_tenant_bytes);
    for (const auto& parameter : cell.parameters) plan += to_text(parameter.second) + " ";
  }
  return digest_of(plan + name_of(compute));
}

std::optional<std::string> conflict_between(const RunDocument& a, const RunDocument& b) {
  if (a.source != b.source || a.card.test_double != b.card.test_double)
    return "one is simulated, and the other is not";
  if (a.card.name != b.card.name || a.card.model != b.card.model ||
      a.card.compute_capability != b.card.compute_capability)
    return "their cards differ in name, model or compute capability";
  const bool is_real = a.ran_on_a_card();
  if (a.card.capped != b.card.capped || (!is_real && a.card.addresses != b.card.addresses) ||
      a.card.granule_bytes != b.card.granule_bytes ||
      std::abs(a.card.usable_bytes - b.card.usable_bytes) > (is_real ? kUsableBytesNoise : 0)) {
    return "their cards differ in usable memory or in address order";
  }
  // Results of the first release have no digest of the profile.
  const bool have_digests = !a.fact("card_profile").empty() && !b.fact("card_profile").empty();
  if (!is_real && (a.card.total_bytes != b.card.total_bytes ||
                   (have_digests && a.fact("card_profile") != b.fact("card_profile"))))
    return "the card's profile has changed";
  if (a.settings != b.settings)
    return "they differ in preset, run lengths, seeds, risk, headroom, or the batch that is asked "
           "about";
  if (a.shard.count != b.shard.count) return "they are split into different numbers of shards";
  return std::nullopt;
}

RunDocument merge_shards(const std::vector<StoredRun>& parts) {
  if (parts.empty()) throw Inconclusive("there are no results to merge");
  const auto shards = by_index(parts);
  const std::int64_t count = parts[0].document.shard.count;
  if (std::ssize(shards) < count) {
    constexpr std::size_t kMostNamed = 50;
    Names absent;
    for (std::int64_t index = 0; index < count && absent.size() < kMostNamed; ++index) {
      if (!shards.contains(index))
        absent.push_back(index == 0 ? fmt::format("0/{0} (or {0}/{0})", count)
                                    : fmt::format("{}/{}", index, count));
    }
    throw Inconclusive(fmt::format("{} of {} shards missing: {}", count - std::ssize(shards), count,
                                   join(absent, ", ")));
  }

  RunDocument whole = *shards.at(0);
  whole.shard = {};
  whole.cells.clear();
  whole.missing.clear();
  std::size_t cells = 0;
  for (const auto& [index, part] : shards) {
    absorb_provenance(whole, *part);
    cells += part->cells.size();
  }
  // Cells were dealt to the shards in turn, so the first that runs out is the one that lost some.
  for (std::size_t position = 0;; ++position) {
    const RunDocument& part = *shards.at(static_cast<std::int64_t>(position % count));
    if (position / count >= part.cells.size()) {
      if (position == cells && has_the_planned_cells(whole)) break;
      throw UsageError(
          fmt::format("shard {}/{} lacks some of its cells, or a cell was changed after its sweep",
                      part.shard.index, count));
    }
    const CellResult& cell = whole.cells.emplace_back(part.cells[position / count]);
    if (is_missing(part, cell)) whole.missing.push_back(missing_name(cell));
  }
  return whole;
}

}  // namespace oombench::app
