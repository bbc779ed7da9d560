#include "harness/output/exports/wording.hpp"

#include <fmt/core.h>

#include "harness/output/terminal/cell_text.hpp"
#include "harness/output/terminal/phrases.hpp"

namespace oombench::output {

std::string source_meaning(Source source) {
  return source == Source::measured
             ? "A real card confirmed these figures."
             : "No card confirmed these figures. They come from a model of the card, the framework "
               "and its allocator.";
}

std::string class_title(const CardClass& card) {
  return card.modes.empty() ? card.model : fmt::format("{} ({})", card.model, card.modes);
}

std::string row_title(const Row& row) {
  CellSettings cell = row.cell();
  cell.workload = row.workload;
  const char* usual = row.headline().reading.run->source == Source::measured ? "cudnn" : "estimate";
  return workload_label(cell) + (cell.workspace == usual ? "" : " workspace=" + cell.workspace);
}

std::string optimizer_of(const CellSettings& cell) {
  const auto value = [&](const char* key) {
    const auto found = cell.parameters.find(key);
    return found == cell.parameters.end() ? "none" : to_text(found->second);
  };
  return value("mode") == "infer" ? "none" : value("optimizer");
}

std::string date_of(const std::string& moment) { return moment.substr(0, moment.find('T')); }

std::string batch_wording(const Figure* figure) {
  if (figure == nullptr) return "not run";
  if (figure->standing == Standing::none_safe) return "none";
  return figure->standing == Standing::safe ? std::to_string(figure->claim->batch)
                                            : name_of(figure->standing);
}

std::optional<double> risk_bound_of(const Figure& figure) {
  if (figure.standing != Standing::safe || figure.from_shorter_run()) return std::nullopt;
  return figure.claim->risk_bound;
}

std::string evidence_wording(const Figure& figure) {
  if (!risk_bound_of(figure)) return "-";
  return evidence_text(*figure.claim, figure.any_length, figure.reading.run->settings);
}

std::string limit_wording(const Figure& figure) {
  if (!figure.batch()) return "-";
  const std::string cost = factor_cost_text(*figure.claim);
  return cost.empty() ? limiting_factor_text(*figure.claim) : cost;
}

const Verification* pytorch_check_of(const Figure& figure) {
  if (figure.standing != Standing::safe) return figure.refutation;
  const auto& check = figure.reading.cell->verified;
  return check && check->passed && check->batch >= figure.claim->batch ? &*check : nullptr;
}

std::string pytorch_check_wording(const Figure& figure) {
  const Verification* check = pytorch_check_of(figure);
  if (check == nullptr) return "not checked";
  return fmt::format("{} {} steps in {} on {}", check->passed ? "passed" : "failed",
                     with_commas(check->steps), check->torch,
                     check->source == Source::simulated ? "the virtual card" : "a real card");
}

const Limit* limit_of(const Figure& figure) {
  return figure.batch() && figure.claim->limit ? &*figure.claim->limit : nullptr;
}

Names cautions_of(const Figure& figure) {
  if (figure.standing == Standing::unsettled) {
    return {fmt::format("Not settled: the latest search ended early ({}).",
                        name_of(figure.reading.cell->outcome))};
  }
  if (const Verification* check = figure.refutation) {
    return {fmt::format("Refuted: batch {} did not survive {} steps in PyTorch {} itself{}.",
                        check->batch, with_commas(check->steps), check->torch,
                        check->source == Source::simulated ? ", on the virtual card" : "")};
  }
  Names cautions = figure.reading.cell->notes;
  if (figure.outlier)
    cautions.emplace_back(
        "Outlier: the weakest card is more than 10% below the median of the cards.");
  if (figure.unsettled_cards > 0) {
    cautions.push_back(fmt::format("The latest search did not settle on {} of the cards.",
                                   figure.unsettled_cards));
  }
  if (figure.from_shorter_run()) {
    cautions.push_back(fmt::format("The weakest card ran only {} steps, and may need less.",
                                   with_commas(figure.claim->steps)));
  }
  if (figure.from_earlier_run)
    cautions.push_back(fmt::format(
        "The latest run was shorter, so the figure for {} steps rests on an earlier one.",
        with_commas(figure.steps)));
  if (figure.definitions_differ)
    cautions.emplace_back(
        "The runs behind this figure had different definitions of this workload.");
  return cautions;
}

Names cautions_of(const Row& row) {
  Names all;
  for (const Figure& figure : row.figures) {
    for (const std::string& caution : cautions_of(figure)) {
      if (std::find(all.begin(), all.end(), caution) == all.end()) all.push_back(caution);
    }
  }
  return all;
}

}  // namespace oombench::output
