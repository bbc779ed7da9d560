#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/output/terminal/cell_text.hpp"
#include "harness/output/terminal/phrases.hpp"
#include "harness/output/terminal/terminal.hpp"
#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {
namespace {

std::vector<std::string> card_columns(const CellResult& cell) {
  const SafeBatch& longest = cell.safe.back();
  const double speed = cell.source == Source::measured
                           ? cell.timing.value_or(Timing{}).samples_per_second.value_or(0)
                           : 0;
  return {fmt::format("{} of {}", with_commas(longest.steps_computed), with_commas(longest.steps)),
          speed > 0 ? fmt::format("{:.1f}", speed) : "-"};
}

bool is_script(const CellSettings& cell) { return !cell.command.empty(); }

/// Its options stay in the table only where they tell rows apart.
std::string allocator_in_table(const CellResult& cell, const RunDocument& document) {
  const bool has_sibling =
      std::any_of(document.cells.begin(), document.cells.end(), [&](const CellResult& other) {
        return other.workload == cell.workload && other.allocator != cell.allocator;
      });
  const bool is_everywhere =
      std::all_of(document.cells.begin(), document.cells.end(),
                  [&](const CellResult& other) { return other.allocator == cell.allocator; });
  const std::size_t comma = cell.allocator.find(',');
  if (has_sibling || is_everywhere || comma == std::string::npos) return cell.allocator;
  return cell.allocator.substr(0, comma) + ",...";
}

std::string table(const RunDocument& document) {
  const SweepSettings& settings = document.settings;
  TextTable rows("lllr" + std::string(settings.steps.size(), 'r') + "llrr");
  std::vector<std::string> heading = {"Workload", "Precision", "Allocator", "Max"};
  const std::size_t first_length = heading.size();
  for (const std::int64_t steps : settings.steps) heading.push_back(with_commas(steps));
  heading.insert(heading.end(), {"Evidence", "Limited by"});
  const bool has_script = std::any_of(document.cells.begin(), document.cells.end(), is_script);
  if (has_script) {
    heading.emplace_back("Steps executed");
  } else if (document.ran_on_a_card()) {
    heading.insert(heading.end(), {"Steps computed", "Samples/s"});
  }
  rows.add_row(heading);
  rows.add_rule();

  for (const CellResult& cell : document.cells) {
    std::vector<std::string> row = {
        workload_label(cell), is_script(cell) ? "its own" : cell.precision,
        allocator_in_table(cell, document), cell.max_batch ? std::to_string(*cell.max_batch) : "?"};
    for (const SafeBatch& safe : cell.safe) row.push_back(answer_text(safe, settings));
    if (cell.safe.empty()) {
      row.insert(row.end(), settings.steps.size(), "?");
      row.insert(row.end(), {"not settled", name_of(cell.outcome)});
    } else {
      const SafeBatch& longest = cell.safe.back();
      row.push_back(evidence_text(longest, longest.any_length, settings));
      row.push_back(limiting_factor_text(longest));
      if (has_script) {
        row.push_back(card_columns(cell).front());
      } else if (document.ran_on_a_card()) {
        for (const std::string& column : card_columns(cell)) row.push_back(column);
      }
    }
    rows.add_row(row);
  }
  return std::string(rows.offset_of(first_length), ' ') + question_heading(settings) +
         " for this many steps\n" + rows.str();
}

/// The rows whose limiting factor has a cost, beyond the `most` to which it costs most.
std::set<const CellResult*> rows_with_lesser_costs(const RunDocument& document, std::size_t most) {
  std::multimap<double, const CellResult*> by_share_left;
  for (const CellResult& cell : document.cells) {
    if (cell.safe.empty() || factor_cost_text(cell.safe.back()).empty()) continue;
    const SafeBatch& safe = cell.safe.back();
    const std::int64_t relieved = std::max<std::int64_t>(safe.relief.value().batch, 1);
    by_share_left.emplace(static_cast<double>(safe.batch) / static_cast<double>(relieved), &cell);
  }
  std::set<const CellResult*> lesser;
  std::size_t rank = 0;
  for (const auto& [share, cell] : by_share_left) {
    if (rank++ >= most) lesser.insert(cell);
  }
  return lesser;
}

std::string warnings(const RunDocument& document, bool in_full) {
  constexpr std::size_t kMostCostsOnAScreen = 6;
  const auto lesser = rows_with_lesser_costs(document, in_full ? SIZE_MAX : kMostCostsOnAScreen);
  std::string text;
  for (const CellResult& cell : document.cells) {
    if (is_missing(document, cell)) continue;
    Names own = warnings_of(cell, document.settings);
    if (lesser.contains(&cell)) std::erase(own, factor_cost_text(cell.safe.back()));
    if (allocator_in_table(cell, document) != cell.allocator)
      own.push_back("its allocator is " + printable(cell.allocator));
    for (const std::string& warning : own)
      text += wrapped("  " + short_label(cell, document.cells) + ": " + warning);
  }
  if (!lesser.empty())
    text += "  The limiting factors of the other rows cost less; --details gives each.\n";
  return text.empty() ? "" : "Worth knowing:\n" + text + "\n";
}

/// For the frameworks in which a batch is not simply typed as it is.
std::string settings_to_type(const RunDocument& document) {
  TextTable lines("ll", "  ");
  for (const CellResult& cell : document.cells) {
    if (!cell.safe.empty() && !cell.safe.back().advice.empty())
      lines.add_row({short_label(cell, document.cells), cell.safe.back().advice});
  }
  const std::string text = lines.str();
  return text.empty()
             ? ""
             : "To type for the longest run" +
                   std::string(text.find("subdivisions=") == std::string::npos
                                   ? ""
                                   : " (Darknet's figures above are batch / subdivisions)") +
                   ":\n" + text + "\n";
}

std::string notes(const RunDocument& document) {
  std::string text;
  for (const CellResult& cell : document.cells) {
    if (const std::string own = notes_text(cell); text.find(own) == std::string::npos) text += own;
  }
  return text.empty() ? "" : text + "\n";
}

std::string legend(const RunDocument& document) {
  const SweepSettings& settings = document.settings;
  const auto any_cell = [&](const auto& test) {
    return std::any_of(document.cells.begin(), document.cells.end(), [&](const CellResult& cell) {
      return !cell.safe.empty() && test(cell.safe.back());
    });
  };
  std::string text = wrapped(fmt::format("A safe batch survived every run tried, with {} of "
                                         "memory held back, and in simulation the "
                                         "worst likely input. The max batch only gets through 3 "
                                         "steps: it starts, but may die later.",
                                         headrooms_of(settings, document.cells)),
                             "");
  if (any_cell([](const SafeBatch& safe) { return safe.batch > 0 && safe.risk_bound > 0; }))
    text +=
        "A few runs cannot rule out a rare death. --risk 5% tries enough of them to bound its "
        "chance.\n";
  if (any_cell([](const SafeBatch& safe) { return safe.limited_by.has_value(); })) {
    text +=
        "\"Limited by\" is what costs the most batch size, or capacity if nothing costs over 5%.\n";
    if (document.ran_on_a_card()) text += "That column is SIMULATED, from this card's profile.\n";
  }
  if (any_cell([](const SafeBatch& safe) { return safe.relief.has_value(); }))
    text +=
        "A batch after \"or\" is SIMULATED, on fewer runs. Sweep with that change before you use "
        "it.\n";
  text += question_legend(settings);
  if (std::any_of(document.cells.begin(), document.cells.end(), is_script))
    return text + "The script ran for the steps executed. The others are SIMULATED, from those.\n";
  if (document.ran_on_a_card())
    text +=
        "The card did the arithmetic of the steps computed, and only allocated on the others.\n";
  if (any_cell([](const SafeBatch& safe) { return safe.seeds_simulated; })) {
    text += wrapped(
        "Where the card agreed with its simulation, it ran only the hardest seed, and the other "
        "runs are SIMULATED. --seeds or --risk runs the confirming seeds on the card too.",
        "");
  }
  const auto modelled = std::find_if(document.cells.begin(), document.cells.end(),
                                     [](const CellResult& cell) { return !cell.models.empty(); });
  if (modelled != document.cells.end())
    text += fmt::format("This models {}; 'oombench verify' tries a saved result in your own.\n",
                        printable(modelled->models));
  return text;
}

std::string overview(const RunDocument& document, bool in_full) {
  std::string text = card_heading(document) + "\n\n" + table(document) + "\n" +
                     warnings(document, in_full) + notes(document) + settings_to_type(document) +
                     legend(document);
  if (!document.missing.empty())
    text += fmt::format("\nINCOMPLETE: time ran out before {}. --resume goes on from here.\n",
                        printable(join(document.missing, "; ")));
  if (document.shard.count > 1)
    text += fmt::format("\nThis is shard {}/{} of a sweep; 'oombench merge' joins them.\n",
                        document.shard.index, document.shard.count);
  return text;
}

}  // namespace

std::string to_terminal_text(const RunDocument& document) {
  const bool has_details = std::any_of(
      document.cells.begin(), document.cells.end(),
      [](const CellResult& cell) { return !cell.safe.empty() && cell.safe.back().limit; });
  return overview(document, false) +
         (has_details ? "--details says why the next batch up dies, and what helps.\n" : "");
}

std::string details_text(const RunDocument& document) {
  std::string details;
  for (const CellResult& cell : document.cells)
    details += cell_details_text(cell, document.settings);
  return overview(document, true) +
         (details.empty() ? "" : "\nWhy the next batch up is not safe:\n" + details);
}

}  // namespace oombench::output
