#include <fmt/core.h>

#include <set>

#include "harness/base/median.hpp"
#include "harness/publish/page.hpp"
#include "harness/publish/wording.hpp"
#include "harness/report/escaping.hpp"

namespace oombench {
namespace {

/// What the filters offer.
struct FilterChoices {
  std::set<std::int64_t> lengths;
  std::set<std::string> precisions;
  std::set<std::string> allocators;
  std::int64_t shown_length = 0;  ///< The longest that half of the rows were run for.
};

FilterChoices filter_choices(const Tables& tables) {
  FilterChoices choices;
  std::vector<std::int64_t> longest;
  for (const CardClass& card : tables.classes()) {
    for (const std::int64_t steps : card.lengths()) choices.lengths.insert(steps);
    for (const auto& [key, row] : card.rows) {
      choices.precisions.insert(key.precision);
      choices.allocators.insert(key.allocator);
      longest.push_back(row.figures.back().steps);
    }
  }
  choices.shown_length = median_of(longest);
  return choices;
}

std::string filter_form(const FilterChoices& choices) {
  const auto options_of = [](const std::set<std::string>& values) {
    std::string options = R"(<option value="">all</option>)";
    for (const std::string& value : values)
      options += fmt::format(R"(<option value="{0}">{0}</option>)", markup_text(value));
    return options;
  };
  std::string lengths;
  for (const std::int64_t steps : choices.lengths) {
    lengths += fmt::format(R"(<option value="{}"{}>{} steps</option>)", steps,
                           steps == choices.shown_length ? " selected" : "", with_commas(steps));
  }
  return fmt::format(R"(<form id="filters" hidden>
<label>Run length <select name="steps">{}</select></label>
<label>Precision <select name="precision">{}</select></label>
<label>Allocator <select name="allocator">{}</select></label>
</form>
<noscript><p>Each card's page has the other run lengths.</p></noscript>
)",
                     lengths, options_of(choices.precisions), options_of(choices.allocators));
}

/// A version for each length, with all but one hidden.
template <typename Content>
std::string for_each_length(const FilterChoices& choices, const Content& content) {
  std::string html;
  for (const std::int64_t steps : choices.lengths) {
    html += fmt::format(R"(<span data-steps="{}"{}>{}</span>)", steps,
                        steps == choices.shown_length ? "" : " hidden", content(steps));
  }
  return html;
}

std::string index_cell(const CardClass& card, const RowKey& key, const FilterChoices& choices) {
  const auto found = card.rows.find(key);
  if (found == card.rows.end()) return "<td>" + figure_html(nullptr, card.source) + "</td>";
  const Row& row = found->second;
  const auto& most = row.headline().max_batch;
  const auto figure = [&](std::int64_t steps) {
    return figure_html(row.figure_at(steps), card.source);
  };
  return fmt::format(
      R"(<td><a href="cards/{}.html#{}">{}{}</a></td>)", card.slug, row.anchor,
      for_each_length(choices, figure),
      most && row.headline().batch() ? fmt::format("<small>max {}</small>", *most) : "");
}

std::string index_section(const Tables& tables, Source source, const FilterChoices& choices) {
  std::vector<const CardClass*> cards;
  std::map<RowKey, const Row*> rows;
  std::string heading;
  for (const CardClass& card : tables.classes()) {
    if (card.source != source) continue;
    cards.push_back(&card);
    for (const auto& [key, row] : card.rows) rows.emplace(key, &row);
    heading += fmt::format(
        R"(<th scope="col"><a href="cards/{}.html">{}</a><small>{} · {}</small></th>)", card.slug,
        markup_text(class_title(card)), format_bytes(card.usable_bytes()), name_of(source));
  }
  if (cards.empty()) return "";
  std::string body;
  for (const auto& [key, row] : rows) {
    body += fmt::format(
        R"(<tr data-precision="{}" data-allocator="{}"><th scope="row">{}<small>{}</small></th>)",
        markup_text(key.precision), markup_text(key.allocator), markup_text(row_title(*row)),
        markup_text(row_conditions(*row)));
    for (const CardClass* card : cards) body += index_cell(*card, key, choices);
    body += "</tr>\n";
  }
  return fmt::format(R"(<section id="{}">
<h2>Safe batch for {} steps {}</h2>
<p>{}</p>
<div class="scroll" tabindex="0"><table>
<thead><tr><th scope="col">Workload</th>{}</tr></thead>
<tbody>
{}</tbody></table></div>
<p class="no-rows" hidden>No workload matches these filters.</p>
</section>
)",
                     name_of(source), for_each_length(choices, with_commas), source_badge(source),
                     source_meaning(source), heading, body);
}

}  // namespace

std::string index_page(const Tables& tables) {
  const FilterChoices choices = filter_choices(tables);
  const bool any_measured = tables.classes().front().source == Source::measured;
  const std::string description = fmt::format(
      "A batch that starts can still run out of memory hours later. These are the largest that "
      "lasted{}, as of {}.",
      any_measured ? "" : " in simulation", date_of(tables.updated_at()));
  return page_html(
      {.title = any_measured ? "Safe batch sizes by GPU" : "Safe batch sizes by GPU (simulated)",
       .description = description,
       .body = "<h1>Which batch size survives the whole run?</h1>\n<p class=\"lead\">" +
               markup_text(description) + "</p>\n" + filter_form(choices) +
               index_section(tables, Source::measured, choices) +
               index_section(tables, Source::simulated, choices),
       .has_filters = true});
}

}  // namespace oombench
