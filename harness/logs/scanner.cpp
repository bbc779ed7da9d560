#include "harness/logs/scanner.hpp"

#include <algorithm>
#include <cstring>

namespace oombench {
namespace {

constexpr std::size_t kWindowLength = 32 * kKiB;

/// The vocabulary's patterns, looked up by their first characters.
class PatternIndex {
 public:
  PatternIndex() {
    for (const Phrase& phrase : log_vocabulary()) {
      const Pattern& pattern = patterns_.emplace_back(phrase.pattern, phrase.case_matters);
      std::uint16_t& group = group_of_[slot(pattern.anchor().data())];
      if (group == 0) {
        group = static_cast<std::uint16_t>(groups_.size());
        groups_.emplace_back();
      }
      groups_[group].push_back(patterns_.size() - 1);
    }
  }

  /// The patterns that may start at `text`, which has kAnchorLength characters. Mostly null.
  const std::vector<std::size_t>* candidates(const char* text) const {
    const std::uint16_t group = group_of_[slot(text)];
    return group == 0 ? nullptr : &groups_[group];
  }
  const Pattern& pattern(std::size_t index) const { return patterns_[index]; }

 private:
  static constexpr int kSlotBits = 14;

  /// A multiplicative hash that ignores case.
  static std::uint32_t slot(const char* text) {
    std::uint32_t word = 0;
    static_assert(sizeof word == Pattern::kAnchorLength);
    std::memcpy(&word, text, sizeof word);
    return ((word | 0x20202020U) * 0x9E3779B1U) >> (32 - kSlotBits);
  }

  std::vector<Pattern> patterns_;
  std::vector<std::vector<std::size_t>> groups_{1};
  std::vector<std::uint16_t> group_of_ = std::vector<std::uint16_t>(1U << kSlotBits);
};

const PatternIndex& pattern_index() {
  static const PatternIndex index;
  return index;
}

}  // namespace

void PhraseScanner::feed(const LogLine& line) {
  const std::size_t before = window_.size();
  unwrapper_.append(line, window_);
  if (window_.size() == before) return;
  spans_.push_back({window_offset_ + std::ssize(window_), line.number, line.ends});
  if (window_.size() >= kWindowLength) scan(window_.size() - Pattern::kLongestMatch);
}

void PhraseScanner::scan(std::size_t limit) {
  const PatternIndex& index = pattern_index();
  std::size_t at = 0;
  while (at < limit && at + Pattern::kAnchorLength <= window_.size()) {
    const auto* candidates = index.candidates(&window_[at]);
    at += candidates == nullptr ? 1 : try_phrases(at, *candidates);
  }
  spans_.erase(spans_.begin(), span_at(at));
  window_.erase(0, at);
  window_offset_ += static_cast<std::int64_t>(at);
}

std::size_t PhraseScanner::try_phrases(std::size_t at, const std::vector<std::size_t>& candidates) {
  const std::string_view text = std::string_view(window_).substr(at);
  std::optional<PatternMatch> longest;
  const Phrase* meant = nullptr;
  for (const std::size_t candidate : candidates) {
    auto found = pattern_index().pattern(candidate).match(text);
    if (!found || (longest && found->length <= longest->length)) continue;
    const Phrase& phrase = log_vocabulary()[candidate];
    if (phrase.ends_line && !ends_line(at + found->length)) continue;
    longest = std::move(found);
    meant = &phrase;
  }
  if (meant == nullptr) return 1;
  on_sighting_({*meant, *longest, window_offset_ + static_cast<std::int64_t>(at), span_at(at)->line,
                longest->length == text.size() && !spans_.back().ends_line});
  return longest->resume;
}

std::vector<PhraseScanner::Span>::const_iterator PhraseScanner::span_at(std::size_t at) const {
  const std::int64_t offset = window_offset_ + static_cast<std::int64_t>(at);
  return std::partition_point(spans_.begin(), spans_.end(),
                              [&](const Span& span) { return span.end_offset <= offset; });
}

bool PhraseScanner::ends_line(std::size_t end) const {
  const auto span = span_at(end - 1);
  return span->end_offset == window_offset_ + static_cast<std::int64_t>(end) &&
         (span->ends_line || end == window_.size());
}

}  // namespace oombench
