#include <fmt/core.h>

#include <set>

#include "harness/base/median.hpp"
#include "harness/output/exports/wording.hpp"
#include "harness/output/site/page.hpp"

namespace oombench::output {
namespace {

/// What the filters offer.
struct FilterChoices {
  std::set<std::int64_t> lengths;
  std::map<std::string, std::string> cards;  ///< Titles, by slug.
  std::set<std::string> workloads;
  std::set<std::string> precisions;
  std::set<std::string> allocators;
  std::int64_t shown_length = 0;  ///< The longest that half of the rows were run for.
};

FilterChoices filter_choices(const Tables& tables) {
  FilterChoices choices;
  std::vector<std::int64_t> longest;
  for (const CardClass& card : tables.classes()) {
    for (const std::int64_t steps : card.lengths()) choices.lengths.insert(steps);
    choices.cards[card.slug] = fmt::format("{}, {}", class_title(card), name_of(card.source));
    for (const auto& [key, row] : card.rows) {
      choices.workloads.insert(row.workload);
      choices.precisions.insert(key.cell->precision);
      choices.allocators.insert(key.cell->allocator);
      longest.push_back(row.figures.back().steps);
    }
  }
  choices.shown_length = median_of(longest);
  return choices;
}

void add_filters(Element parent, const FilterChoices& choices) {
  const Element form = parent.add("form", {{"id", "filters"}, {"hidden", ""}});
  const Element lengths = form.add("label").text("Run length ").add("select", {{"name", "steps"}});
  for (const std::int64_t steps : choices.lengths) {
    const Element option = lengths.add("option", {{"value", std::to_string(steps)}})
                               .text(with_commas(steps) + " steps");
    if (steps == choices.shown_length) option.set("selected");
  }
  const auto add_choice = [&](const char* label, const char* name,
                              const std::set<std::string>& values) {
    const Element select = form.add("label").text(label).add("select", {{"name", name}});
    select.add("option", {{"value", ""}}).text("all");
    for (const std::string& value : values) select.add("option", {{"value", value}}).text(value);
  };
  add_choice("Workload ", "workload", choices.workloads);
  add_choice("Precision ", "precision", choices.precisions);
  add_choice("Allocator ", "allocator", choices.allocators);
  const Element cards = form.add("fieldset");
  cards.add("legend").text("Only these cards");
  for (const auto& [slug, title] : choices.cards) {
    const Element label = cards.add("label");
    label.add("input", {{"type", "checkbox"}, {"name", "card"}, {"value", slug}});
    label.text(title);
  }
  parent.add("noscript").add("p").text("Each card's page has the other run lengths.");
}

/// For what is shown only while the filter is at this length.
Element add_for_length(Element parent, std::int64_t steps, const FilterChoices& choices) {
  const Element span = parent.add("span", {{"data-steps", std::to_string(steps)}});
  return steps == choices.shown_length ? span : span.set("hidden");
}

void fill_cell(Element cell, const CardClass& card, const RowKey& key,
               const FilterChoices& choices) {
  const auto found = card.rows.find(key);
  if (found == card.rows.end()) return add_figure(cell, nullptr, card.source);
  const Row& row = found->second;
  const Element link = cell.add("a", {{"href", card.page_path() + "#" + row.anchor}});
  for (const std::int64_t steps : choices.lengths)
    add_figure(add_for_length(link, steps, choices), row.figure_at(steps), card.source);
  const auto& most = row.headline().max_batch;
  if (!most || !row.headline().batch()) return;
  const Element small = link.add("small").text(fmt::format("max {}", *most));
  if (pytorch_check_of(row.headline()) != nullptr) {
    small.text(" ").add("b", {{"title", "It " + pytorch_check_wording(row.headline())}}).text("✓");
  }
}

void add_section(Element parent, const Tables& tables, Source source,
                 const FilterChoices& choices) {
  std::vector<const CardClass*> cards;
  std::map<RowKey, const Row*> rows;
  for (const CardClass& card : tables.classes()) {
    if (card.source != source) continue;
    cards.push_back(&card);
    for (const auto& [key, row] : card.rows) rows.emplace(key, &row);
  }
  if (cards.empty()) return;

  const Element section = parent.add("section", {{"id", name_of(source)}, {"class", "stacks"}});
  const Element heading = section.add("h2").text("Safe batch for ");
  for (const std::int64_t steps : choices.lengths)
    add_for_length(heading, steps, choices).text(with_commas(steps));
  add_source_badge(heading.text(" steps"), source);
  section.add("p").text(source_meaning(source));
  const auto [head, body] = add_table(section);
  head.add("th", {{"scope", "col"}}).text("Workload");
  for (const CardClass* card : cards) {
    const Element name = head.add("th", {{"scope", "col"}, {"data-card", card->slug}});
    name.add("a", {{"href", card->page_path()}}).text(class_title(*card));
    name.add("small").text(format_bytes(card->usable_bytes()));
    name.add("small").text(name_of(source));
  }
  for (const auto& [key, row] : rows) {
    const Element line = body.add("tr", {{"data-workload", row->workload},
                                         {"data-precision", key.cell->precision},
                                         {"data-allocator", key.cell->allocator}});
    line.add("th", {{"scope", "row"}})
        .text(row_title(*row))
        .add("small")
        .text(row_conditions(*row));
    for (const CardClass* card : cards)
      fill_cell(line.add("td", {{"data-card", card->slug}, {"data-heading", class_title(*card)}}),
                *card, key, choices);
  }
  section.add("p", {{"class", "no-rows"}, {"hidden", ""}})
      .text("Nothing here matches these filters.");
}

}  // namespace

std::string index_page(const Tables& tables) {
  const FilterChoices choices = filter_choices(tables);
  const bool any_measured = tables.classes().front().source == Source::measured;
  const std::string description = fmt::format(
      "A batch that starts can still run out of memory hours later. These are the largest that "
      "lasted{}, as of {}.",
      any_measured ? "" : " in simulation", date_of(tables.updated_at()));
  const Page page(any_measured ? "Safe batch sizes by GPU" : "Safe batch sizes by GPU (simulated)",
                  description, "");
  const Element main = page.main();
  main.add("h1").text("Which batch size survives the whole run?");
  main.add("p", {{"class", "lead"}}).text(description);
  add_filters(main, choices);
  for (const Source source : {Source::measured, Source::simulated})
    add_section(main, tables, source, choices);
  page.add_filter_script();
  return page.html();
}

}  // namespace oombench::output
