#include "harness/readers/logs/memory_trend.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <span>

#include "harness/base/parse.hpp"

namespace oombench::readers {
namespace {

constexpr std::size_t kMostStretches = 1024;
constexpr std::size_t kParts = 4;
/// Judgements, as shares of the earlier figure.
constexpr double kLeastGrowth = 0.03;
constexpr double kLeastJump = 0.2;

/// torchvision's "max mem: 4000", Detectron2's "max_mem: 4000M", MMEngine's "memory: 4000", and the
/// GPU_mem column of Ultralytics, which follows the epoch. With no unit, a figure is in MiB.
std::optional<Bytes> figure_on(std::string_view line) {
  static const RE2 kFigure(
      R"re((?i:(?:max|gpu|peak)[ _]mem(?:ory)?|(?:^|[^a-z ]) *memory) *[:=] *)re"
      R"re((\d{1,7}(?:\.\d+)?) ?([GM]|\b)|(?:^| )\d+/\d+ +(\d{1,4}(?:\.\d+)?)G )re",
      RE2::Latin1);
  std::string labelled;
  std::string unit;
  std::string column;
  if (!RE2::PartialMatch({line.data(), line.size()}, kFigure, &labelled, &unit, &column))
    return std::nullopt;
  const Bytes scale = unit == "G" || labelled.empty() ? kGiB : kMiB;
  return static_cast<Bytes>(to_number(labelled + column).value_or(0) * static_cast<double>(scale));
}

bool exceeds(Bytes later, Bytes earlier, double share) {
  return earlier > 0 && static_cast<double>(later) >= (1 + share) * static_cast<double>(earlier);
}

}  // namespace

void TrendCollector::Stretch::join(const Stretch& next) {
  *this = {first_line, count + next.count, std::min(least, next.least), std::max(most, next.most)};
}

void TrendCollector::feed(const LogLine& line) {
  const auto figure = figure_on(line.text);
  if (!figure) return;
  const Stretch one = {line.number, 1, *figure, *figure};
  if (!stretches_.empty() && stretches_.back().count < stretch_length_)
    return stretches_.back().join(one);
  if (stretches_.size() == kMostStretches) {
    for (std::size_t i = 0; i < kMostStretches / 2; ++i) {
      stretches_[i] = stretches_[2 * i];
      stretches_[i].join(stretches_[2 * i + 1]);
    }
    stretches_.resize(kMostStretches / 2);
    stretch_length_ *= 2;
  }
  stretches_.push_back(one);
}

MemoryTrend TrendCollector::up_to(std::int64_t line, Bytes need) const {
  const auto end = std::find_if(stretches_.begin(), stretches_.end(),
                                [&](const Stretch& one) { return one.first_line > line; });
  if (end - stretches_.begin() <= static_cast<std::ptrdiff_t>(kParts)) return {};
  // The first figure may come before the optimizer has its state.
  const std::span<const Stretch> all(stretches_.begin() + 1, end);
  std::array<Stretch, kParts> parts;
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t first = part * all.size() / kParts;
    parts[part] = all[first];
    for (std::size_t i = first + 1; i < (part + 1) * all.size() / kParts; ++i)
      parts[part].join(all[i]);
  }

  // A peak so far also rises under inputs that vary, but ever more slowly. A leak keeps its pace,
  // and it raises the lowest figures too.
  const Bytes growth = parts.back().least - parts.front().least;
  bool keeps_pace = exceeds(parts.back().least, parts.front().least, kLeastGrowth);
  for (std::size_t part = 1; part < kParts; ++part) {
    const Bytes rise = parts[part].least - parts[part - 1].least;
    keeps_pace = keeps_pace && rise >= growth / static_cast<Bytes>(kParts - 1) / 2;
  }
  if (keeps_pace) return {MemoryTrend::Shape::steady_growth, all.front().least, all.back().most};

  const Bytes usual = std::max({parts[0].most, parts[1].most, parts[2].most});
  const Bytes last = std::max(parts.back().most, need);
  if (exceeds(last, usual, kLeastJump)) return {MemoryTrend::Shape::late_jump, usual, last};
  return {};
}

}  // namespace oombench::readers
