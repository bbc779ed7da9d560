#include "harness/output/site/page.hpp"

#include <fmt/core.h>

#include "harness/output/exports/wording.hpp"

namespace oombench::output {
namespace {

constexpr std::string_view kStyleSheet =
#include "site.css.inc"
    ;
constexpr std::string_view kFilterScript =
#include "filters.js.inc"
    ;

}  // namespace

Page::Page(const std::string& title, const std::string& description, const std::string& root) {
  const Element html = Element(document_).add("html", {{"lang", "en"}});
  const Element head = html.add("head");
  head.add("meta", {{"charset", "utf-8"}});
  head.add("meta", {{"name", "viewport"}, {"content", "width=device-width, initial-scale=1"}});
  head.add("title").text(title);
  head.add("meta", {{"name", "description"}, {"content", description}});
  head.add("meta", {{"property", "og:title"}, {"content", title}});
  head.add("meta", {{"property", "og:description"}, {"content", description}});
  head.add("link", {{"rel", "icon"}, {"href", "data:,"}});
  head.add("style").code(kStyleSheet);

  const Element body = html.add("body");
  const Element nav = body.add("nav");
  nav.add("a", {{"class", "brand"}, {"href", root + "index.html"}}).text("oombench");
  for (const auto& [file, name] : {std::pair{"index.html", "All cards"},
                                   {"tables.md", "Markdown"},
                                   {"tables.csv", "CSV"},
                                   {"tables.json", "JSON"}})
    nav.text(" ").add("a", {{"href", root + file}}).text(name);
  body.add("main");
  const Element footer = body.add("footer").text(kSafeBatchMeaning);
  footer.text(
      " A risk is a 95% upper bound on the chance that a run fails. Where several cards of one "
      "model were run, the lowest of their latest figures is shown. A ✓ marks a batch that passed "
      "the PyTorch check. A ");
  footer.add("b", {{"class", "caution"}}).text("!");
  footer.text(" marks a figure with a caution on its card's page.");
}

void Page::add_filter_script() const {
  Element(document_.select_node("//body").node()).add("script").code(kFilterScript);
}

void add_source_badge(Element parent, Source source) {
  parent.text(" ").add("span", {{"class", "badge " + name_of(source)}}).text(name_of(source));
}

void add_figure(Element parent, const Figure* figure, Source source) {
  if (figure == nullptr || !figure->batch()) {
    parent.add("span", {{"class", figure == nullptr ? "absent" : name_of(figure->standing)}})
        .text(batch_wording(figure));
    return;
  }
  parent.add("b", {{"class", "batch " + name_of(source)}}).text(batch_wording(figure));
  // The mark is text, so that it stays with a figure that is copied.
  if (source == Source::simulated) parent.add("i", {{"class", "sim"}}).text(" sim");
  if (const Names cautions = cautions_of(*figure); !cautions.empty())
    parent.text(" ").add("b", {{"class", "caution"}, {"title", join(cautions, " ")}}).text("!");
}

std::pair<Element, Element> add_table(Element parent) {
  const Element table = parent.add("div", {{"class", "scroll"}, {"tabindex", "0"}}).add("table");
  return {table.add("thead").add("tr"), table.add("tbody")};
}

std::string row_conditions(const Row& row) {
  const CellResult& cell = row.cell();
  const std::string optimizer = optimizer_of(cell);
  return fmt::format("{} · {} · {} · {} · {}% headroom", cell.precision, cell.allocator, cell.input,
                     optimizer == "none" ? "no optimizer" : optimizer,
                     headroom_of(row.headline().reading.run->settings, cell));
}

}  // namespace oombench::output
