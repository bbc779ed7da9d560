#include "harness/logs/pattern.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/logs/ascii.hpp"
#include "harness/logs/unwrapper.hpp"

namespace oombench {
namespace {

constexpr std::size_t kLongestGap = 160;
constexpr std::size_t kLongestNumber = 40;
constexpr std::uint64_t kSaturated = std::numeric_limits<std::uint64_t>::max();

bool is_mark(char c) { return c == kSpaceMark || c == kBreakMark; }

/// Digits with at most one point among them, on one line unless `across_lines`.
std::string take_digits(std::string_view& rest, bool across_lines) {
  if (!rest.empty() && is_mark(rest.front())) rest.remove_prefix(1);
  const auto goes_on = [&](std::size_t at) {
    return at < rest.size() &&
           (is_ascii_digit(rest[at]) || (across_lines && rest[at] == kBreakMark));
  };
  std::string digits;
  bool has_point = false;
  while (!rest.empty() && digits.size() < kLongestNumber) {
    const bool point = rest.front() == '.' && !has_point && !digits.empty() && goes_on(1);
    if (!point && !goes_on(0)) break;
    has_point = has_point || point;
    if (rest.front() != kBreakMark) digits += rest.front();
    rest.remove_prefix(1);
  }
  return digits;
}

/// The unit, as a power of two.
std::optional<int> take_unit(std::string_view& rest) {
  const std::string word = lower_case(rest.substr(0, 5));
  const auto take = [&](std::size_t length, std::size_t shift) {
    rest.remove_prefix(length);
    return static_cast<int>(shift);
  };
  if (word == "bytes") return take(5, 0);
  if (rest.starts_with('B')) return take(1, 0);
  const std::size_t power = std::string_view("kmgtpe").find(word.empty() ? ' ' : word.front());
  if (power == std::string_view::npos) return std::nullopt;
  if (word.substr(1).starts_with("ib")) return take(3, 10 * (power + 1));
  if (rest.substr(1).starts_with('B')) return take(2, 10 * (power + 1));
  return std::nullopt;
}

PrintedNumber number_from(std::string_view digits, int shift) {
  const char* end = digits.data() + digits.size();
  if (std::uint64_t whole = 0; shift == 0) {
    return {std::from_chars(digits.data(), end, whole).ec == std::errc{} ? whole : kSaturated,
            true};
  }
  double amount = 0;
  std::from_chars(digits.data(), end, amount);
  const double bytes = std::round(std::ldexp(amount, shift));
  return {bytes < 0x1p64 ? static_cast<std::uint64_t>(bytes) : kSaturated, false};
}

/// A unit shows where the number ends, so a line break inside it is only a wrap.
std::optional<PrintedNumber> take_size(std::string_view& rest) {
  std::string_view after = rest;
  const std::string digits = take_digits(after, true);
  const auto shift = take_unit(after);
  if (digits.empty() || !shift) return std::nullopt;
  rest = after;
  return number_from(digits, *shift);
}

std::optional<PrintedNumber> take_count(std::string_view& rest, bool across_lines) {
  if (const auto size = take_size(rest)) return size;
  const std::string digits = take_digits(rest, across_lines);
  // A fraction is a size whose unit was cut off.
  if (digits.empty() || digits.find('.') != std::string::npos) return std::nullopt;
  return number_from(digits, 0);
}

}  // namespace

Pattern::Pattern(std::string_view source, bool case_matters) : case_matters_(case_matters) {
  constexpr std::array<std::pair<std::string_view, Kind>, 5> kPlaceholders = {{
      {"{size}", Kind::size},
      {"{count}", Kind::count},
      {"{n}", Kind::skipped},
      {"{text}", Kind::text},
      {"{again}", Kind::again},
  }};
  for (std::string_view rest = source; !rest.empty();) {
    const auto placeholder =
        std::find_if(kPlaceholders.begin(), kPlaceholders.end(),
                     [&](const auto& known) { return rest.starts_with(known.first); });
    if (placeholder != kPlaceholders.end()) {
      parts_.push_back({placeholder->second, {}});
      rest.remove_prefix(placeholder->first.size());
      continue;
    }
    if (!is_layout(rest.front())) {
      if (parts_.empty() || parts_.back().kind != Kind::literal) parts_.emplace_back();
      parts_.back().literal += case_matters ? rest.front() : ascii_lower(rest.front());
    }
    rest.remove_prefix(1);
  }
  if (parts_.empty() || anchor().size() < kAnchorLength) {
    throw Fault("the pattern " + in_quotes(source) + " starts with too few literal characters");
  }
}

bool Pattern::take_literal(std::string_view literal, std::string_view& rest) const {
  std::size_t at = 0;
  for (const char wanted : literal) {
    if (at < rest.size() && is_mark(rest[at])) ++at;
    if (at == rest.size() || (case_matters_ ? rest[at] : ascii_lower(rest[at])) != wanted) {
      return false;
    }
    ++at;
  }
  rest.remove_prefix(at);
  return true;
}

bool Pattern::take_text(const Part* next, std::string_view& rest, PatternMatch& found) const {
  if (next == nullptr) {
    found.texts.push_back(rest.substr(0, kLongestGap));
    return true;
  }
  for (std::size_t length = 0; length < std::min(kLongestGap, rest.size()); ++length) {
    if (std::string_view after = rest.substr(length); take_literal(next->literal, after)) {
      found.texts.push_back(rest.substr(0, length));
      rest.remove_prefix(length);
      return true;
    }
  }
  return false;
}

bool Pattern::take_part(std::size_t index, std::string_view& rest, PatternMatch& found) const {
  const Part* next = index + 1 < parts_.size() ? &parts_[index + 1] : nullptr;
  // Words after a number show where it ends, as a unit does.
  const bool delimited =
      next != nullptr && (next->kind == Kind::literal || next->kind == Kind::again);
  const auto keep = [&](const std::optional<PrintedNumber>& number) {
    if (number) found.numbers.push_back(*number);
    return number.has_value();
  };
  switch (parts_[index].kind) {
    case Kind::literal: return take_literal(parts_[index].literal, rest);
    case Kind::size: return keep(take_size(rest));
    case Kind::count: return keep(take_count(rest, delimited));
    case Kind::skipped: return !take_digits(rest, delimited).empty();
    case Kind::text: return take_text(next, rest, found);
    case Kind::again: break;
  }
  return true;
}

std::optional<PatternMatch> Pattern::match(std::string_view text) const {
  text = text.substr(0, kLongestMatch);
  std::string_view rest = text;
  if (!take_literal(anchor(), rest)) return std::nullopt;
  PatternMatch found;
  for (std::size_t index = 1; index < parts_.size(); ++index) {
    if (parts_[index].kind == Kind::again) found.resume = text.size() - rest.size();
    if (!take_part(index, rest, found)) return std::nullopt;
  }
  found.length = text.size() - rest.size();
  if (found.resume == 0) found.resume = found.length;
  return found;
}

}  // namespace oombench
