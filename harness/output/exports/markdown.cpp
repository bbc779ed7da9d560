#include <fmt/core.h>

#include <set>

#include "harness/output/exports/escaping.hpp"
#include "harness/output/exports/exports.hpp"
#include "harness/output/exports/wording.hpp"

namespace oombench::output {
namespace {

std::string markdown_line(const Names& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + markdown_text(cell) + " |";
  return line + "\n";
}

std::string markdown_table(const CardClass& card) {
  const std::vector<std::int64_t> lengths = card.lengths();
  Names heading = {"Workload", "Input", "Optimizer", "Precision", "Allocator", "Max batch"};
  std::string rule = "|---|---|---|---|---|--:|";
  for (const std::int64_t steps : lengths) {
    heading.push_back(fmt::format("Safe for {} steps", with_commas(steps)));
    rule += "--:|";
  }
  heading.insert(heading.end(), {"Evidence", "Limited by", "Headroom", "Source", "Date", "Notes",
                                 "PyTorch check"});
  std::string table = markdown_line(heading) + rule + "---|---|--:|---|---|---|---|\n";
  for (const auto& [key, row] : card.rows) {
    const Figure& headline = row.headline();
    Names cells = {
        row_title(row),           row.cell().input,
        optimizer_of(row.cell()), key.cell->precision,
        key.cell->allocator,      headline.max_batch ? std::to_string(*headline.max_batch) : "-"};
    for (const std::int64_t steps : lengths) cells.push_back(batch_wording(row.figure_at(steps)));
    cells.insert(cells.end(), {evidence_wording(headline), limit_wording(headline),
                               fmt::format("{}%", key.headroom_percent), name_of(card.source),
                               date_of(headline.reading.started_at()), join(cautions_of(row), " "),
                               pytorch_check_wording(headline)});
    table += markdown_line(cells);
  }
  return table;
}

/// The longest run that every row has a figure for.
std::int64_t common_length(const std::vector<const CardClass*>& cards) {
  std::int64_t steps = kLargestSize;
  for (const CardClass* card : cards) {
    for (const auto& [key, row] : card->rows) steps = std::min(steps, row.figures.back().steps);
  }
  return steps;
}

std::string overview_figure(const CardClass& card, const RowKey& key, std::int64_t steps) {
  const auto found = card.rows.find(key);
  const Figure* figure = found == card.rows.end() ? nullptr : found->second.figure_at(steps);
  const bool has_caution = figure != nullptr && figure->batch() && !cautions_of(*figure).empty();
  return batch_wording(figure) + (has_caution ? " †" : "");
}

/// Workloads against the cards that have any in this precision.
std::string overview(const Tables& tables, Source source, const std::string& precision) {
  std::vector<const CardClass*> cards;
  std::map<RowKey, const Row*> rows;
  for (const CardClass& card : tables.classes()) {
    for (const auto& [key, row] : card.rows) {
      if (card.source != source || key.cell->precision != precision) continue;
      rows.emplace(key, &row);
      if (cards.empty() || cards.back() != &card) cards.push_back(&card);
    }
  }
  if (cards.size() < 2) return "";

  const std::int64_t steps = common_length(cards);
  Names heading = {"Workload", "Allocator"};
  std::string rule = "|---|---|";
  for (const CardClass* card : cards) {
    heading.push_back(class_title(*card));
    rule += "--:|";
  }
  std::string text = fmt::format(
      "\n## All {} cards, {}\n\nThe safe batch for {} steps. {} Each card's table below has the "
      "conditions and the other run lengths, and a note for each figure that is marked "
      "†.\n\n{}{}\n",
      name_of(source), markdown_text(precision), with_commas(steps), source_meaning(source),
      markdown_line(heading), rule);
  for (const auto& [key, row] : rows) {
    Names cells = {row_title(*row), key.cell->allocator};
    for (const CardClass* card : cards) cells.push_back(overview_figure(*card, key, steps));
    text += markdown_line(cells);
  }
  return text;
}

std::string overviews(const Tables& tables) {
  std::set<std::string, std::greater<>> precisions;  // fp32 comes first.
  for (const CardClass& card : tables.classes()) {
    for (const auto& [key, row] : card.rows) precisions.insert(key.cell->precision);
  }
  std::string text;
  for (const Source source : {Source::measured, Source::simulated}) {
    for (const std::string& precision : precisions) text += overview(tables, source, precision);
  }
  return text;
}

}  // namespace

std::string tables_markdown(const Tables& tables) {
  std::string text =
      fmt::format("# Safe batch sizes by GPU\n\n{}\n{}", kSafeBatchMeaning, overviews(tables));
  for (const CardClass& card : tables.classes()) {
    text += fmt::format(
        "\n## {}: {}\n\n{} {} usable{}.\n\n{}", markdown_text(class_title(card)),
        name_of(card.source), source_meaning(card.source), format_bytes(card.usable_bytes()),
        card.cards.size() > 1 ? fmt::format("; the lowest of {} cards", card.cards.size()) : "",
        markdown_table(card));
  }
  return text;
}

}  // namespace oombench::output
