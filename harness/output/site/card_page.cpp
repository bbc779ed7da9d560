#include <fmt/core.h>

#include <algorithm>

#include "harness/output/exports/wording.hpp"
#include "harness/output/site/page.hpp"
#include "harness/output/site/row_charts.hpp"
#include "harness/output/terminal/phrases.hpp"

namespace oombench::output {
namespace {

Element add_table_with(Element parent, const Names& headings) {
  const auto [head, body] = add_table(parent);
  for (const std::string& heading : headings) head.add("th", {{"scope", "col"}}).text(heading);
  return body;
}

void add_summary(Element parent, const CardClass& card) {
  const std::vector<std::int64_t> lengths = card.lengths();
  Names headings = {"Workload", "Max batch"};
  for (const std::int64_t steps : lengths)
    headings.push_back("Safe for " + with_commas(steps) + " steps");
  headings.insert(headings.end(), {"Evidence", "Limited by", "Date", "PyTorch check"});
  const Element body = add_table_with(parent.add("div", {{"class", "stacks"}}), headings);
  for (const auto& [key, row] : card.rows) {
    const Figure& headline = row.headline();
    const Element line = body.add("tr");
    const Element name = line.add("th", {{"scope", "row"}});
    name.add("a", {{"href", "#" + row.anchor}}).text(row_title(row));
    name.add("small").text(row_conditions(row));
    std::size_t column = 0;
    const auto next = [&] { return line.add("td", {{"data-heading", headings.at(++column)}}); };
    next().text(headline.max_batch ? std::to_string(*headline.max_batch) : "-");
    for (const std::int64_t steps : lengths) add_figure(next(), row.figure_at(steps), card.source);
    next().text(evidence_wording(headline));
    next().set("class", "words").text(limit_wording(headline));
    next().text(date_of(headline.reading.started_at()));
    next().set("class", "words").text(pytorch_check_wording(headline));
  }
}

void add_provenance(Element parent, const CardClass& card) {
  const Element section = parent.add("section", {{"id", "provenance"}});
  section.add("h2").text("Provenance");
  const Element body =
      add_table_with(section, {"From", "Usable", "Context", "Total", "Runs", "Latest"});
  int number = 0;
  for (const PhysicalCard& physical : card.cards) {
    const RunDocument& run = *physical.latest;
    Names facts = {"compute capability " + run.card.compute_capability};
    for (const auto& [name, value] : run.environment)
      facts.push_back(fmt::format("{} {}", name, value));
    if (!run.card.estimates.empty())
      facts.push_back("estimated: " + join(run.card.estimates, ", "));
    const Element line = body.add("tr");
    line.add("th", {{"scope", "row"}})
        .text(fmt::format("{} {}", run.source == Source::measured ? "Card" : "Profile", ++number))
        .add("small")
        .text(join(facts, " · "));
    const Element usable = line.add("td").text(format_bytes(run.card.usable_bytes));
    if (physical.outlier) usable.text(" ").add("b", {{"class", "caution"}}).text("outlier");
    for (const std::string& text :
         {format_bytes(run.card.context_bytes), format_bytes(run.card.total_bytes),
          std::to_string(physical.runs), date_of(run.timing.started_at)})
      line.add("td").text(text);
  }
}

void add_verdict(Element parent, const Figure& figure, Source source) {
  if (!figure.batch()) return;
  // No longer than the weakest card ran.
  const std::string steps = with_commas(std::min(figure.steps, figure.claim->steps)) + " steps";
  const char* where = source == Source::measured ? "on the card" : "in simulation";
  const Element verdict = parent.add("p", {{"class", "verdict"}});
  if (figure.standing == Standing::none_safe) {
    verdict.text(fmt::format("No batch is safe for {} {}.", steps, where));
    return;
  }
  verdict.text("Batch ")
      .add("b", {{"class", "batch " + name_of(source)}})
      .text(batch_wording(&figure));
  verdict.text(
      fmt::format(" is safe for {} {}{}.", figure.any_length ? "a run of any length" : steps, where,
                  risk_bound_of(figure) > 0.0 ? " (" + evidence_wording(figure) + ")" : ""));
  if (figure.claim->advice.empty()) return;
  verdict.text(" Set ").add("code").text(figure.claim->advice);
  verdict.text(".");
}

void add_limit(Element parent, const Limit& limit, const CellResult& cell) {
  parent.add("p").text(fmt::format(
      "Batch {} dies {} {}. The cause{} is {}.", limit.batch, circumstances_of(limit, cell),
      trimmed(split(where_it_failed(limit.failure, ""), '\n').front()),
      cell.source == Source::measured ? ", worked out in simulation," : "",
      why_it_failed(limit.failure)));
}

void add_remedies(Element parent, std::vector<Remedy> remedies) {
  std::erase_if(remedies, [](const Remedy& remedy) { return !remedy.worked; });
  if (remedies.empty()) return;
  add_source_badge(parent.add("h3").text("What cured that failure"), Source::simulated);
  const Element list = parent.add("ul", {{"class", "remedies"}});
  for (const Remedy& remedy : remedies) {
    const Element item = list.add("li");
    item.add("code").text(remedy.advice);
    item.text(" ").add("small").text(
        fmt::format("{}: batch {} lasted {} steps on the seed that failed", name_of(remedy.kind),
                    remedy.batch, with_commas(remedy.steps)));
  }
}

std::string seeds_text(const SafeBatch& claim, const CellResult& cell) {
  const char* remark = cell.command.empty() ? ", all simulated; the card ran the hardest"
                                            : ", all simulated from a recording of the script";
  return fmt::format("{} in the search, {} to confirm{}", claim.search_seeds,
                     claim.confirming_seeds, claim.seeds_simulated ? remark : "");
}

void add_evidence(Element parent, const Figure& figure, Source source) {
  const CellResult& cell = *figure.reading.cell;
  const char* other_steps = cell.command.empty() ? "only allocated" : "are simulated";
  const Element details = parent.add("details");
  details.add("summary").text("Evidence, settings and how to reproduce");
  const Element list = details.add("dl");
  const auto add = [&](const std::string& term, const std::string& text) {
    list.add("dt").text(term);
    return list.add("dd").text(text);
  };
  if (figure.standing == Standing::safe) {
    const SafeBatch& claim = *figure.claim;
    add("Seeds", seeds_text(claim, cell));
    if (source == Source::measured) {
      add("Cards", std::to_string(figure.cards));
      add("Steps computed",
          fmt::format("{} of {}; the others {}", with_commas(claim.steps_computed),
                      with_commas(claim.steps), other_steps));
      if (claim.predicted_batch) add("Simulation gave", std::to_string(*claim.predicted_batch));
      if (cell.timing && cell.timing->samples_per_second)
        add("Samples a second", fmt::format("{:.1f}", *cell.timing->samples_per_second));
    }
    if (!cell.models.empty()) add("Models", cell.models);
    if (const auto& check = cell.verified; check && check->passed) {
      add("In PyTorch itself",
          fmt::format(
              "batch {} ran {} steps in PyTorch {}{}", check->batch, with_commas(check->steps),
              check->torch,
              check->source == Source::simulated ? ", on the virtual card (simulated)" : ""));
    }
  }
  Names parameters;
  for (const auto& [name, value] : cell.parameters)
    parameters.push_back(name + "=" + to_text(value));
  add("Parameters", join(parameters, " "));
  add("Workspace", cell.workspace);
  add("Definition", cell.definition);
  if (const Limit* limit = limit_of(figure))
    add("The failure", "").add("code").text(limit->failure.reproduce);
}

void add_row(Element parent, const Row& row, Source source) {
  const Figure& headline = row.headline();
  const Element section = parent.add("section", {{"class", "cell"}, {"id", row.anchor}});
  const Element heading = section.add("h2");
  heading.add("a", {{"href", "#" + row.anchor}}).text(row_title(row));
  add_source_badge(heading, source);
  heading.add("small").text(row_conditions(row));
  add_verdict(section, headline, source);
  for (const std::string& caution : cautions_of(row))
    section.add("p", {{"class", "warning"}}).text(caution);
  if (const Limit* limit = limit_of(headline)) add_limit(section, *limit, *headline.reading.cell);
  add_row_charts(section.add("div", {{"class", "charts"}}), row, source);
  if (headline.batch() && row.cell().remedies) add_remedies(section, row.cell().remedies->tried);
  add_evidence(section, headline, source);
}

}  // namespace

std::string card_page(const CardClass& card) {
  const std::string title = class_title(card);
  const std::string description = fmt::format(
      "{} {} usable{}.", source_meaning(card.source), format_bytes(card.usable_bytes()),
      card.cards.size() > 1
          ? fmt::format("; each figure is the lowest of up to {} cards", card.cards.size())
          : "");
  const Page page(fmt::format("{}: {} safe batch sizes", title, name_of(card.source)), description,
                  "../");
  const Element main = page.main();
  add_source_badge(main.add("h1").text(title), card.source);
  main.add("p", {{"class", "banner " + name_of(card.source)}}).text(description);
  add_summary(main, card);
  add_provenance(main, card);
  for (const auto& [key, row] : card.rows) add_row(main, row, card.source);
  return page.html();
}

}  // namespace oombench::output
