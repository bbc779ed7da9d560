#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oombench {

struct PrintedNumber {
  std::uint64_t value = 0;  ///< In bytes if it had a unit. Saturates.
  bool exact = true;        ///< It was not rounded to a larger unit.
};

struct PatternMatch {
  std::size_t length = 0;
  std::size_t resume = 0;  ///< Where the search for the next phrase goes on.
  std::vector<PrintedNumber> numbers;
  std::vector<std::string_view> texts;
};

/// A phrase, written as its program prints it and matched against squeezed text (unwrapper.hpp).
/// It starts with at least kAnchorLength literal characters, and may hold:
///
///   {size}   a number with a unit, which is binary whether it is spelt MiB or MB
///   {count}  a whole number, or a size
///   {n}      a number that is not kept
///   {text}   anything up to the next literal; at the end, a look at what follows
///   {again}  the place from which other phrases may match the same text
///
/// Nothing backtracks, and no match looks further than kLongestMatch.
class Pattern {
 public:
  static constexpr std::size_t kAnchorLength = 4;
  static constexpr std::size_t kLongestMatch = 1024;

  Pattern(std::string_view source, bool case_matters);

  [[nodiscard]] std::string_view anchor() const { return parts_.front().literal; }
  /// Whether `text` starts with the phrase. The match refers to `text`.
  [[nodiscard]] std::optional<PatternMatch> match(std::string_view text) const;

 private:
  enum class Kind : std::uint8_t { literal, size, count, skipped, text, again };
  struct Part {
    Kind kind = Kind::literal;
    std::string literal;
  };

  bool take_literal(std::string_view literal, std::string_view& rest) const;
  bool take_part(std::size_t index, std::string_view& rest, PatternMatch& found) const;
  bool take_text(const Part* next, std::string_view& rest, PatternMatch& found) const;

  std::vector<Part> parts_;
  bool case_matters_;
};

}  // namespace oombench
