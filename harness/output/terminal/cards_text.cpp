#include <fmt/core.h>

#include <algorithm>

#include "harness/documents/cell_key.hpp"
#include "harness/output/terminal/cell_text.hpp"
#include "harness/output/terminal/phrases.hpp"
#include "harness/output/terminal/terminal.hpp"
#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {
namespace {

/// Runs of the same settings, as one table of cards against workloads.
class CardsTable {
 public:
  explicit CardsTable(std::vector<const RunDocument*> runs)
      : runs_(std::move(runs)), settings_(runs_.front()->settings) {
    std::stable_sort(runs_.begin(), runs_.end(), [](const auto* a, const auto* b) {
      return std::pair(a->card.total_bytes, a->fact("device")) <
             std::pair(b->card.total_bytes, b->fact("device"));
    });
    for (const RunDocument* run : runs_) {
      for (const CellResult& cell : run->cells) {
        if (std::none_of(cells_.begin(), cells_.end(),
                         [&](const auto& known) { return is_same_column(known, cell); }))
          cells_.push_back(cell);
      }
    }
  }

  [[nodiscard]] std::string text() const {
    std::string text =
        fmt::format("{} for {} steps, with {} of memory held back\n", question_heading(settings_),
                    with_commas(settings_.steps.back()), headrooms_of(settings_, cells_));
    // Workloads that do not fit the width go on in a table below.
    for (std::size_t first = 0; first < cells_.size();) {
      std::size_t end = first + 1;
      while (end < cells_.size() &&
             columns(first, end + 1).offset_of(end + 4 - first) <= kReportColumns)
        ++end;
      text += "\n" + columns(first, end).str();
      first = end;
    }
    return text + "\n" + smallest_cards() + cautions() + question_legend(settings_);
  }

 private:
  /// A real card and a simulated one each have their own usual workspace.
  static bool is_same_column(CellSettings a, const CellSettings& b) {
    if (a.workspace != "none" && b.workspace != "none") a.workspace = b.workspace;
    return CellKey(a) == CellKey(b);
  }

  static const CellResult* cell_in(const RunDocument& run, const CellSettings& column) {
    const auto found =
        std::find_if(run.cells.begin(), run.cells.end(),
                     [&](const CellResult& cell) { return is_same_column(column, cell); });
    return found == run.cells.end() ? nullptr : &*found;
  }

  static std::string name_of_card(const RunDocument& run) {
    return run.ran_on_a_card() ? run.fact("device") + " " + run.card.model : run.card.name;
  }

  [[nodiscard]] TextTable columns(std::size_t first, std::size_t end) const {
    TextTable table("llr" + std::string(end - first, 'r'));
    Names heading = {"Card", "Source", "Usable"};
    for (std::size_t i = first; i < end; ++i) heading.push_back(short_label(cells_[i], cells_));
    table.add_row(heading);
    table.add_rule();
    for (const RunDocument* run : runs_) {
      Names row = {name_of_card(*run), run->source == Source::measured ? "measured" : "SIMULATED",
                   format_bytes(run->card.usable_bytes)};
      for (std::size_t i = first; i < end; ++i) row.push_back(entry(cell_in(*run, cells_[i])));
      table.add_row(row);
    }
    return table;
  }

  [[nodiscard]] std::string entry(const CellResult* cell) const {
    if (cell == nullptr) return "-";
    if (cell->safe.empty()) return "?";
    return cell->is_refuted() ? "refuted" : answer_text(cell->safe.back(), settings_);
  }

  [[nodiscard]] std::string smallest_cards() const {
    if (!settings_.batch || !settings_.search.empty()) return "";
    std::string text =
        fmt::format("The smallest of these cards on which batch {} is safe:\n", *settings_.batch);
    TextTable lines("ll", "  ");
    for (const CellResult& column : cells_) {
      const auto found = std::find_if(runs_.begin(), runs_.end(), [&](const RunDocument* run) {
        const CellResult* cell = cell_in(*run, column);
        return cell != nullptr && !cell->safe.empty() && !cell->is_refuted() &&
               !rules_out(*cell, *settings_.batch);
      });
      lines.add_row(
          {short_label(column, cells_), found == runs_.end() ? "none" : name_of_card(**found)});
    }
    return text + lines.str() + "\n";
  }

  [[nodiscard]] std::string cautions() const {
    std::string text;
    for (const RunDocument* run : runs_) {
      for (const CellResult& cell : run->cells) {
        if (const std::string own = notes_text(cell); text.find(own) == std::string::npos)
          text += own;
        if (cell.safe.empty())
          text += wrapped(printable(fmt::format("? {}, {}: {}", name_of_card(*run),
                                                short_label(cell, cells_), cell.message)));
      }
    }
    const auto is_darknet = [](const CellResult& cell) {
      return !cell.safe.empty() &&
             cell.safe.back().advice.find("subdivisions=") != std::string::npos;
    };
    if (std::any_of(runs_.back()->cells.begin(), runs_.back()->cells.end(), is_darknet))
      text += "Darknet's figures are batch / subdivisions.\n";
    return text;
  }

  std::vector<const RunDocument*> runs_;
  const SweepSettings& settings_;
  std::vector<CellResult> cells_;  ///< One for each column.
};

}  // namespace

std::string report_text(const std::vector<RunDocument>& runs, bool with_details) {
  if (runs.size() == 1) return with_details ? details_text(runs[0]) : to_terminal_text(runs[0]);
  std::vector<std::vector<const RunDocument*>> alike;
  Names parts;
  for (const RunDocument& run : runs) {
    auto group = std::find_if(alike.begin(), alike.end(), [&](const auto& known) {
      return known[0]->settings == run.settings;
    });
    if (group == alike.end()) group = alike.emplace(group);
    group->push_back(&run);
    if (with_details) parts.push_back(details_text(run));
  }
  for (const auto& group : alike) parts.push_back(CardsTable(group).text());
  return join(parts, "\n") +
         (with_details
              ? ""
              : "--details gives each card's own report, with its evidence and what limits it.\n");
}

}  // namespace oombench::output
