#include "harness/readers/logs/pattern.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/readers/logs/ascii.hpp"
#include "harness/readers/logs/unwrapper.hpp"

namespace oombench::readers {
namespace {

constexpr std::size_t kLongestGap = 160;
constexpr std::uint64_t kSaturated = std::numeric_limits<std::uint64_t>::max();

// The marks of squeezed text stand only before a digit. A unit or a word shows where a number ends,
// so a line break inside such a number is only a wrap.
constexpr std::string_view kMark = R"([ \n]?)";
constexpr std::string_view kDigits = R"([ \n]?\d+(?:\.\d+)?)";
constexpr std::string_view kWrappedDigits = R"([ \n]?\d[\d\n]*(?:\.[\d\n]+)?)";
constexpr std::string_view kGroupedDigits = R"([ \n]?\d[\d\n]*(?:,[\d\n]{3,4})*(?:\.[\d\n]+)?)";
constexpr std::string_view kUnit = "(?:(?i:bytes|[kmgtpe]ib)|(?i:[kmgtpe]?)B)";

std::string expression_for(std::string_view literal, bool case_matters) {
  std::string expression;
  for (const char c : literal) {
    if (is_ascii_digit(c)) expression += kMark;
    if (!is_layout(c)) expression += RE2::QuoteMeta(std::string(1, c));
  }
  return case_matters || expression.empty() ? expression : "(?i:" + expression + ")";
}

/// Nothing for a fraction with no unit, which is a size that was cut off.
std::optional<PrintedNumber> number_from(std::string text) {
  std::erase_if(text, [](char c) { return c == kSpaceMark || c == kBreakMark || c == ','; });
  const std::size_t length = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::size_t power = std::string_view("kmgtpe").find(ascii_lower(text[length]));
  const char* end = text.data() + length;
  if (power == std::string_view::npos) {
    if (length == text.size() && text.find('.') != std::string::npos) return std::nullopt;
    std::uint64_t whole = 0;
    return {
        {std::from_chars(text.data(), end, whole).ec == std::errc{} ? whole : kSaturated, true}};
  }
  double amount = HUGE_VAL;
  std::from_chars(text.data(), end, amount);
  const double bytes = std::round(std::ldexp(amount, static_cast<int>(10 * (power + 1))));
  return {{bytes < 0x1p64 ? static_cast<std::uint64_t>(bytes) : kSaturated, false}};
}

}  // namespace

Pattern::Pattern(std::string_view source, bool case_matters) {
  static const RE2 kPlaceholder(R"(\{(size|part|count|n|text|again)\}([^{]*))");
  opening_ = expression_for(source.substr(0, source.find('{')), case_matters);
  std::string expression = "(?s)" + opening_;
  re2::StringPiece rest(source.data(), source.size());
  for (std::string name, literal; RE2::FindAndConsume(&rest, kPlaceholder, &name, &literal);) {
    const std::string next = expression_for(literal, case_matters);
    const auto digits = !next.empty() || rest.substr(0, 7) == "{again}" ? kWrappedDigits : kDigits;
    const auto capture = [&](Capture kind, const std::string& group) {
      captures_.push_back(kind);
      expression += "(" + group + ")";
    };
    if (name == "n") expression += digits;
    if (name == "size") capture(Capture::number, fmt::format("{}{}", kGroupedDigits, kUnit));
    if (name == "part") capture(Capture::part, std::string(digits));
    if (name == "count")
      capture(Capture::number, fmt::format("{}{}|{}", kWrappedDigits, kUnit, digits));
    if (name == "again") capture(Capture::again, "");
    if (name == "text" && next.empty()) capture(Capture::following_text, "");
    if (name == "text" && !next.empty())
      capture(Capture::text, fmt::format(".{{0,{}}}?", kLongestGap - 1));
    expression += next;
  }
  expression_ = std::make_unique<RE2>(expression, RE2::Latin1);
  if (opening_.empty() || !expression_->ok())
    throw Fault("the pattern " + in_quotes(source) + " is malformed");
}

std::optional<PatternMatch> Pattern::match(std::string_view text) const {
  text = text.substr(0, kLongestMatch);
  std::vector<re2::StringPiece> groups(captures_.size() + 1);
  if (!expression_->Match({text.data(), text.size()}, 0, text.size(), RE2::ANCHOR_START,
                          groups.data(), static_cast<int>(groups.size())))
    return std::nullopt;
  PatternMatch found{.length = groups[0].size(), .resume = groups[0].size()};
  for (std::size_t i = 0; i < captures_.size(); ++i) {
    const std::size_t start = groups[i + 1].data() - text.data();
    const std::string_view group = text.substr(start, groups[i + 1].size());
    std::string written(group);
    switch (captures_[i]) {
      case Capture::text: found.texts.push_back(group); break;
      case Capture::following_text: found.texts.push_back(text.substr(start, kLongestGap)); break;
      case Capture::again: found.resume = start; break;
      case Capture::part:
        std::copy_if(groups.at(i + 2).begin(), groups.at(i + 2).end(), std::back_inserter(written),
                     is_ascii_letter);
        [[fallthrough]];
      case Capture::number:
        const auto number = number_from(written);
        if (!number) return std::nullopt;
        found.numbers.push_back(*number);
    }
  }
  return found;
}

}  // namespace oombench::readers
