#include "harness/app/sweep/checkpoint.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "harness/app/sweep/shards.hpp"
#include "harness/base/files.hpp"
#include "harness/documents/cell_key.hpp"
#include "harness/documents/reading.hpp"
#include "workloads/core/definition/workload.hpp"

namespace oombench::app {
namespace {

/// The same cell in `run`, if it was settled there for the same network and data.
const CellResult* settled_in(const RunDocument& run, const CellResult& wanted) {
  const CellResult* cell = find_cell(run, wanted);
  return cell != nullptr && cell->outcome == Outcome::ok && cell->definition == wanted.definition &&
                 cell->command == wanted.command &&
                 cell->own_headroom_percent == wanted.own_headroom_percent
             ? cell
             : nullptr;
}

bool has_cells_lost_in(const RunDocument& earlier, const RunDocument& successor) {
  const bool is_comparable = !conflict_between(earlier, successor);
  return std::any_of(earlier.cells.begin(), earlier.cells.end(), [&](const CellResult& cell) {
    return cell.outcome == Outcome::ok &&
           (!is_comparable || settled_in(successor, cell) == nullptr);
  });
}

std::optional<std::string> reason_not_to_resume(const RunDocument& earlier,
                                                const RunDocument& fresh) {
  if (auto conflict = conflict_between(earlier, fresh)) return conflict;
  if (earlier.shard != fresh.shard) return "they are different shards";
  const auto have_same = [&](const auto& part_of) {
    return std::equal(
        earlier.cells.begin(), earlier.cells.end(), fresh.cells.begin(), fresh.cells.end(),
        [&](const CellResult& a, const CellResult& b) { return part_of(a) == part_of(b); });
  };
  if (!have_same([](const CellResult& cell) { return CellKey(cell); }))
    return "they differ in workloads, parameters, allocators, precisions or workspace";
  // What a card computes is recorded only in the plan, which a new parameter or definition changes
  // too.
  if (fresh.ran_on_a_card() && earlier.plan != fresh.plan &&
      have_same([](const CellResult& cell) { return std::tie(cell.definition, cell.parameters); }))
    return "they differ in the steps that the card computes, or in the cells of other shards";
  for (const char* fact : {"uuid", "driver", "cudnn"}) {
    if (earlier.fact(fact) != fresh.fact(fact))
      return std::string("the card's ") + fact + " has changed";
  }
  return contradiction_in(earlier);
}

}  // namespace

RunDocument Checkpoint::resume(RunDocument fresh) const {
  std::error_code ignored;
  const std::filesystem::path file = exists() ? file_ : result_file_;
  if (!std::filesystem::exists(file, ignored)) return fresh;
  const RunDocument earlier = read_run(file);
  if (const auto conflict = reason_not_to_resume(earlier, fresh))
    throw UsageError("--resume: " + in_quotes(file.filename().string()) +
                     " and this run have other settings: " + *conflict);

  // Another version may simulate differently, so none of its cells is kept.
  if (earlier.fact("oombench") != fresh.fact("oombench")) return fresh;
  for (CellResult& cell : fresh.cells) {
    const CellResult* settled = settled_in(earlier, cell);
    if (settled == nullptr) continue;
    const CellResult asked = std::exchange(cell, *settled);
    cell.parameters = asked.parameters;
    cell.label = asked.label;
    std::erase(fresh.missing, missing_name(cell));
  }
  fresh.timing = earlier.timing;
  return fresh;
}

bool Checkpoint::exists() const {
  std::error_code ignored;
  return std::filesystem::exists(file_, ignored);
}

void Checkpoint::save(const RunDocument& document) const {
  write_file_whole(file_, to_json_text(document));
}

void Checkpoint::remove() const {
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

std::optional<std::filesystem::path> Checkpoint::keep_earlier_checkpoint(
    const RunDocument& document) const {
  return keep(file_, document);
}

std::optional<std::filesystem::path> Checkpoint::keep_earlier_result(
    const RunDocument& document) const {
  return document.missing.empty() ? std::nullopt : keep(result_file_, document);
}

std::optional<std::filesystem::path> Checkpoint::keep(const std::filesystem::path& file,
                                                      const RunDocument& successor) const {
  std::string text;
  try {
    if (!has_cells_lost_in(read_run(file), successor)) return std::nullopt;
    text = read_file(file, std::numeric_limits<Bytes>::max());
  } catch (const UsageError&) {
    return std::nullopt;  // It is not there, or is no result.
  }
  for (int number = 1;; ++number) {
    const std::string copy = result_file_.string() + ".earlier-" + std::to_string(number);
    if (is_there(copy)) continue;
    write_file_whole(copy, text);
    return copy;
  }
}

}  // namespace oombench::app
