#include "harness/output/terminal/comparison_text.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

namespace oombench::output {

std::string verdict_word(Gate verdict) {
  constexpr std::array kWords = {"PASS", "NOT CHECKED", "REGRESSION"};
  return kWords.at(static_cast<std::size_t>(verdict));
}

std::ptrdiff_t count_of(const ComparedCard& card, Gate verdict) {
  return std::count_if(card.checks.begin(), card.checks.end(),
                       [&](const Checked& checked) { return checked.verdict == verdict; });
}

std::string conclusion(const ComparisonDocument& document) {
  if (document.cards.empty()) return "NOT CHECKED: the baseline holds no result.";
  const auto total = [&](Gate verdict) {
    std::ptrdiff_t count = 0;
    for (const ComparedCard& card : document.cards) count += count_of(card, verdict);
    return count;
  };
  return fmt::format("{}: {} regressed, {} could not be checked, {} passed.",
                     verdict_word(document.verdict), total(Gate::regression),
                     total(Gate::inconclusive), total(Gate::pass));
}

std::string details_of(const Checked& checked, const std::string& indent) {
  std::string text;
  std::set<std::string> printed_commands = {""};
  for (const Finding& finding : checked.findings) {
    text += indent + printable(finding.message) + "\n";
    if (printed_commands.insert(finding.reproduce).second)
      text += indent + "  $ " + printable(finding.reproduce) + "\n";
  }
  for (const std::string& change : checked.changes)
    text += indent + "changed: " + printable(change) + "\n";
  return text;
}

std::string to_terminal_text(const ComparisonDocument& document) {
  std::string text;
  for (const ComparedCard& card : document.cards) {
    text += fmt::format("{}: {}\n", printable(card.card), name_of(card.source));
    for (const Checked& checked : card.checks) {
      text += fmt::format("  {:<12} {}\n{}", verdict_word(checked.verdict),
                          printable(checked.subject), details_of(checked, "      "));
    }
    text += "\n";
  }
  for (const std::string& cell : document.without_baseline)
    text += "Has no baseline: " + printable(cell) + "\n";
  return text + conclusion(document) + "\n";
}

std::string to_acceptance_text(const ComparisonDocument& document) {
  std::string text;
  for (const ComparedCard& card : document.cards) {
    Names findings;
    for (const Checked& checked : card.checks) {
      if (checked.verdict != card.verdict) continue;
      for (const auto& finding : checked.findings)
        findings.push_back(checked.subject + ": " + finding.message);
    }
    Names remarks = {findings.empty() ? fmt::format("{} checks passed", card.checks.size())
                                      : findings.front()};
    for (const Checked& checked : card.checks) {
      if (checked.is_own_test)
        remarks.insert(remarks.end(), checked.changes.begin(), checked.changes.end());
    }
    text += fmt::format("{:<12} {} ({}): {}\n",
                        card.verdict == Gate::regression ? "FAIL" : verdict_word(card.verdict),
                        printable(card.card), name_of(card.source), printable(join(remarks, "; ")));
    for (std::size_t i = 1; i < findings.size(); ++i)
      text += fmt::format("{:<12} {}\n", "", printable(findings[i]));
  }
  return text;
}

}  // namespace oombench::output
