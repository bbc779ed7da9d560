#pragma once

#include <re2/re2.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace oombench::readers {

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
/// It starts with literal text, and may hold:
///
///   {size}   a number with a unit, which is binary whether it is spelt MiB or MB
///   {part}   a number in the unit of the {size} that follows it
///   {count}  a whole number, or a size
///   {n}      a number that is not kept
///   {text}   anything up to the next literal; at the end, a look at what follows
///   {again}  the place from which other phrases may match the same text
///
/// It is turned into an RE2 expression, and no match looks further than kLongestMatch.
class Pattern {
 public:
  static constexpr std::size_t kLongestMatch = 1024;

  Pattern(std::string_view source, bool case_matters);

  /// An expression for the literal text that it starts with.
  [[nodiscard]] const std::string& opening() const { return opening_; }

  /// Whether `text` starts with the phrase. The match refers to `text`.
  [[nodiscard]] std::optional<PatternMatch> match(std::string_view text) const;

 private:
  enum class Capture : std::uint8_t { number, part, text, following_text, again };

  std::string opening_;
  std::unique_ptr<const RE2> expression_;
  std::vector<Capture> captures_;
};

}  // namespace oombench::readers
