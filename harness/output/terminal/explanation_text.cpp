
#include <fmt/core.h>

#include "harness/output/terminal/terminal.hpp"
#include "harness/output/terminal/text_table.hpp"

namespace oombench::output {
namespace {

/// Broken between words, with later lines indented as far as `lead` is long.
std::string hanging_paragraph(const std::string& lead, const std::string& text) {
  return wrapped(lead + text, std::string(lead.size(), ' '));
}

}  // namespace

std::string to_terminal_text(const ExplainDocument& document) {
  std::string text = fmt::format("{}\n  {}\n", document.verdict, document.arithmetic);
  if (document.missing) text += "\n" + hanging_paragraph("Missing: ", *document.missing);
  if (!document.advice.empty()) text += "\nWhat to do\n";
  for (const Suggestion& suggestion : document.advice) {
    text += hanging_paragraph("  - ", suggestion.text);
    if (suggestion.command) text += fmt::format("      {}\n", *suggestion.command);
  }
  if (!document.line) return text;
  text += "\n";
  for (const std::string& note : document.notes) text += hanging_paragraph("", note);
  return text + fmt::format("Read from line {}. Framework: {}. Cause: {}.\n", *document.line,
                            document.framework ? name_of(*document.framework) : "not named",
                            name_of(document.cause));
}

}  // namespace oombench::output
