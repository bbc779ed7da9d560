#include "harness/output/terminal/cell_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/output/terminal/memory_text.hpp"
#include "harness/output/terminal/phrases.hpp"
#include "harness/output/terminal/terminal.hpp"
#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {
namespace {

std::string verdict_of(const CellResult& cell, const SweepSettings& settings) {
  const SafeBatch& longest = cell.safe.back();
  const std::string steps = with_commas(longest.steps) + " steps";
  if (!settings.search.empty()) {
    const std::string key = printable(settings.search);
    const std::int64_t batch = settings.batch.value_or(0);
    return longest.value ? fmt::format("batch {} is safe for {} up to {}={}", batch, steps, key,
                                       *longest.value)
                         : fmt::format("batch {} is NOT safe for {} at any {}", batch, steps, key);
  }
  if (rules_out(cell, settings.batch.value_or(0))) {
    return fmt::format("batch {} is NOT safe for {}; {} is", *settings.batch, steps,
                       longest.batch > 0 ? std::to_string(longest.batch) : "no batch");
  }
  return longest.batch > 0 ? fmt::format("batch {} is safe for {}", longest.batch, steps)
                           : "no batch is safe for " + steps;
}

std::string smallest_card_note(const CellResult& cell) {
  if (!cell.smallest_card) return "";
  return cell.smallest_card->empty() ? "it is safe on none of the simulated cards"
                                     : "the smallest simulated card on which it is safe is " +
                                           printable(*cell.smallest_card);
}

std::string refutation_note(const CellResult& cell) {
  const auto& check = cell.verified;
  if (!check || check->passed) return "";
  return fmt::format("DO NOT USE: batch {} ran out of memory in PyTorch {} itself", check->batch,
                     printable(check->torch));
}

std::string disagreement_note(const CellResult& cell) {
  if (cell.disagreements.empty()) return "";
  if (!cell.command.empty()) {
    return fmt::format(
        "the script ran out of memory at batch {}, where its recording did not, and was believed",
        cell.disagreements.back().batch);
  }
  return fmt::format(
      "the card disagreed with its simulation in {} of its trials, and was believed. Simulation "
      "gave a max batch of {} and a safe batch of {}",
      cell.disagreements.size(), cell.predicted_max_batch.value_or(0),
      cell.safe.back().predicted_batch.value_or(0));
}

std::string ranks_note(const CellResult& cell) {
  const auto ranks = cell.parameters.find("ranks");
  const auto reserve = cell.parameters.find("nccl_reserve");
  if (ranks == cell.parameters.end() || ranks->second == SettingValue(1) ||
      reserve == cell.parameters.end() || !std::holds_alternative<std::int64_t>(reserve->second))
    return "";
  return fmt::format(
      "batches are per rank, and a run dies with any of its {}. NCCL is assumed to hold "
      "{} on each card while training (-p nccl_reserve)",
      printable(to_text(ranks->second)), format_bytes(std::get<std::int64_t>(reserve->second)));
}

std::string worst_input_note(const CellResult& cell) {
  const auto held_down = std::find_if(cell.safe.rbegin(), cell.safe.rend(), [](const auto& safe) {
    return safe.batch_without_worst_input && safe.limit && safe.limit->variation;
  });
  if (held_down == cell.safe.rend()) return "";
  const std::string input = planted_input_of(held_down->limit.value().variation.value());
  if (held_down->batch_without_worst_input == held_down->batch)
    return fmt::format("the worst input is {}. The next worst gives the same safe batch", input);
  return fmt::format("the worst input is {}. Without it, batch {} would be safe for {} steps",
                     input, held_down->batch_without_worst_input.value(),
                     with_commas(held_down->steps));
}

bool has_users_sizes(const CellResult& cell) { return cell.parameters.contains("sizes"); }

std::string first_batch_note(const CellResult& cell) {
  const SafeBatch& longest = cell.safe.back();
  if (longest.batch > 0 || !longest.limit) return "";
  return fmt::format("batch {} dies of {}", longest.limit->batch,
                     why_it_failed(longest.limit->failure));
}

}  // namespace

std::string question_heading(const SweepSettings& settings) {
  if (!settings.batch) return "SAFE BATCH";
  return settings.search.empty() ? fmt::format("IS BATCH {} SAFE", *settings.batch)
                                 : fmt::format("LARGEST SAFE {} AT BATCH {}",
                                               printable(settings.search), *settings.batch);
}

std::string question_legend(const SweepSettings& settings) {
  if (!settings.batch) return "";
  if (settings.search.empty()) return "After a \"no\" stands the largest batch that is safe.\n";
  return wrapped(
      fmt::format(
          "The search bisects, so it assumes that a larger {0} never needs less memory. Only the "
          "values shown passed every test; check a smaller one with -p {0}=N.",
          printable(settings.search)),
      "");
}

std::string answer_text(const SafeBatch& safe, const SweepSettings& settings) {
  if (!settings.batch) return std::to_string(safe.batch);
  if (!settings.search.empty()) return safe.value ? std::to_string(*safe.value) : "none";
  return safe.batch >= settings.batch ? "yes" : fmt::format("no ({})", safe.batch);
}

std::string evidence_text(const SafeBatch& safe, bool any_length, const SweepSettings& settings) {
  constexpr double kLargestTellingBound = 0.1;
  if (safe.batch < settings.batch.value_or(1)) return "-";
  if (any_length) return "any length";
  if (safe.risk_bound == 0) return "fixed input";
  std::string text =
      fmt::format("0 of {} {}runs died", with_commas(safe.search_seeds + safe.confirming_seeds),
                  safe.seeds_simulated ? "simulated " : "");
  if (safe.risk_bound <= kLargestTellingBound || settings.risk_percent)
    text += fmt::format(", risk at most {:.4g}%", safe.risk_bound * 100);
  return text;
}

std::string limiting_factor_text(const SafeBatch& safe) {
  if (safe.limited_by) return name_of(*safe.limited_by);
  if (!safe.limit || safe.limit->failure.cause == Cause::undetermined) return "-";
  return "not weighed; the next dies of " + name_of(safe.limit->failure.cause);
}

std::string factor_cost_text(const SafeBatch& safe) {
  if (!safe.limited_by || !safe.relief) return "";
  const bool rests_on_seeds = safe.risk_bound > 0;
  return fmt::format("{}: {}, or {}{} {}", name_of(*safe.limited_by), safe.batch,
                     rests_on_seeds ? "about " : "", safe.relief->batch,
                     printable(safe.relief->change));
}

Names warnings_of(const CellResult& cell, const SweepSettings& settings) {
  if (cell.safe.empty()) return {"not settled: " + printable(cell.message)};
  Names warnings = {refutation_note(cell),
                    rules_out(cell, settings.batch.value_or(1)) ? verdict_of(cell, settings) : "",
                    smallest_card_note(cell),
                    first_batch_note(cell),
                    factor_cost_text(cell.safe.back()),
                    has_users_sizes(cell) ? worst_input_note(cell) : "",
                    disagreement_note(cell),
                    ranks_note(cell)};
  std::erase(warnings, "");
  return warnings;
}

std::string cell_details_text(const CellResult& cell, const SweepSettings& settings) {
  if (cell.safe.empty() || !cell.safe.back().limit) return "";
  const Limit& limit = cell.safe.back().limit.value();
  std::string text =
      fmt::format("\n{}: batch {} dies {}\n  {}\n  {}\n  $ {}\n", cell_label(cell), limit.batch,
                  circumstances_of(limit, cell), where_it_failed(limit.failure, limit.message),
                  why_it_failed(limit.failure), command_to_print(limit.failure));
  if (const std::string note = worst_input_note(cell); !note.empty() && !has_users_sizes(cell))
    text += "  Here " + note + ".\n";
  if (const std::int64_t stride = cell.safe.front().smaller_batch_stride; stride > 1) {
    text += fmt::format(
        "  Of the smaller batches, all up to {} were tried, and then the multiples of {}.\n",
        with_commas(kBatchesAllTried), stride);
  }
  if (cell.remedies) text += what_helps(*cell.remedies);
  return text + survival_text(cell.survival, settings.steps);
}

std::string summary_line(const CellResult& cell, const SweepSettings& settings) {
  if (cell.safe.empty()) return fmt::format("{}: {}", cell_label(cell), name_of(cell.outcome));
  return fmt::format("{}: {} ({})", cell_label(cell), verdict_of(cell, settings),
                     name_of(cell.source));
}

}  // namespace oombench::output
