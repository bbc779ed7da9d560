#include "harness/output/site/row_charts.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ctime>

#include "harness/output/exports/wording.hpp"
#include "harness/output/site/chart.hpp"
#include "harness/output/site/page.hpp"

namespace oombench::output {
namespace {

double real(std::int64_t number) { return static_cast<double>(number); }
double in_gib(Bytes bytes) { return real(bytes) / kGiB; }

double highest_of(const std::vector<Series>& lines) {
  double highest = 0;
  for (const Series& line : lines) {
    for (const ChartPoint& point : line.points) highest = std::max(highest, point.y);
  }
  return highest;
}

/// A line that never moves says no more than its one figure does.
bool is_flat(const Series& line) {
  return std::all_of(line.points.begin(), line.points.end(),
                     [&](const ChartPoint& point) { return point.y == line.points.front().y; });
}

Element captioned(Element parent, const std::string& title, Source source) {
  const Element figure = parent.add("figure", {{"class", name_of(source)}});
  add_source_badge(figure.add("figcaption").text(title), source);
  return figure;
}

void add_length_chart(Element parent, const Row& row, Source source) {
  Series safe{.label = "safe batch", .style = "own", .stepped = false, .marked = true};
  for (const Figure& figure : row.figures) {
    if (figure.batch()) safe.points.push_back({real(figure.steps), real(*figure.batch())});
  }
  if (is_flat(safe)) return;
  const Axis x = steps_axis(safe.points.front().x, safe.points.back().x);
  const std::int64_t most = row.headline().max_batch.value_or(0);
  const std::vector<Series> lines = {
      safe,
      {fmt::format("max batch, {}", most), "bound", {{x.low, real(most)}, {x.high, real(most)}}}};
  add_line_chart(captioned(parent, "Safe batch", source), x,
                 counting_axis("batch", highest_of(lines)), lines);
}

void add_survival_chart(Element parent, const CellResult& cell) {
  constexpr std::size_t kColours = 5;
  // With fixed shapes there is one seed, and the failure above says all.
  if (cell.survival.empty() || cell.survival.front().seeds == 1) return;
  const double length = real(cell.safe.back().steps);
  std::vector<Series> lines;
  for (const Survival& curve : cell.survival) {
    Series line{fmt::format("batch {}", curve.batch),
                fmt::format("hue{}", lines.size() % kColours),
                {{1, 100}}};
    const double share = 100 / std::max(real(curve.seeds), 1.0);
    for (const std::int64_t step : curve.failed_at)
      line.points.push_back({real(step) + 1, line.points.back().y - share});
    line.points.push_back({length, line.points.back().y});
    lines.push_back(std::move(line));
  }
  if (std::all_of(lines.begin(), lines.end(), is_flat)) return;
  const std::string title = fmt::format("% alive, of {} seeds", cell.survival.front().seeds);
  add_line_chart(captioned(parent, "Survival", Source::simulated), steps_axis(1, length),
                 counting_axis(title, 100), lines);
}

void add_timeline_chart(Element parent, const std::vector<TimelinePoint>& timeline,
                        const Limit& limit) {
  if (timeline.empty()) return;
  const double end = real(timeline.back().first_step) + real(timeline.back().steps);
  const auto line_of = [&](const char* label, const char* style, Bytes TimelinePoint::*bytes) {
    Series line{label, style};
    for (const TimelinePoint& point : timeline)
      line.points.push_back({real(point.first_step), in_gib(point.*bytes)});
    line.points.push_back({end, line.points.back().y});
    return line;
  };
  std::vector<Series> lines = {
      line_of("reserved", "hue4", &TimelinePoint::reserved_bytes),
      line_of("live at peak", "hue0", &TimelinePoint::live_bytes),
      line_of("between steps", "hue1", &TimelinePoint::between_steps_bytes)};
  if (std::all_of(lines.begin(), lines.end(), is_flat)) return;
  if (const auto& room = limit.failure.room_bytes)
    lines.push_back({"room", "bound", {{0, in_gib(*room)}, {end, in_gib(*room)}}});
  Axis x = counting_axis("steps", end);
  x.high = end;
  std::erase_if(x.ticks, [&](const Tick& tick) { return tick.value > end; });
  add_line_chart(captioned(parent, fmt::format("Memory, batch {}", limit.batch), Source::simulated),
                 x, counting_axis("GiB", highest_of(lines)), lines);
}

constexpr int kMapLines = 8;
constexpr double kMapLineHeight = kChartHeight / kMapLines;

/// Path data for a stretch of the pool, which wraps like text. Its ends count in lines.
std::string wrapped_stretch(double from, double to) {
  std::string path;
  for (int line = static_cast<int>(from); line < kMapLines && line < to; ++line) {
    const double left = std::max(from - line, 0.0) * kChartWidth;
    const double right = std::min(to - line, 1.0) * kChartWidth;
    path += fmt::format("M{0:.1f} {1:.0f}H{2:.1f}v{3:.0f}H{0:.1f}z", left,
                        line * kMapLineHeight + 2, right, kMapLineHeight - 4);
  }
  return path;
}

void add_block_map_chart(Element parent, const BlockMap& map, const Limit& limit) {
  constexpr double kSeamLines = 0.003;
  double total = 0;
  for (const auto& segment : map.segments) {
    for (const Bytes length : segment) total += std::max(real(length), 0.0);
  }
  if (total == 0) return;
  std::string free;
  std::string seams;
  double at = 0;
  for (const auto& segment : map.segments) {
    if (at > 0) seams += wrapped_stretch(at, at + kSeamLines);
    for (std::size_t i = 0; i < segment.size(); ++i) {
      const double end = at + std::max(real(segment[i]), 0.0) / total * kMapLines;
      if (i % 2 == 1) free += wrapped_stretch(at, end);
      at = end;
    }
  }
  const std::string summary =
      fmt::format("It asks for {}. {} is free in {} segments, and the largest free block is {}.{}",
                  format_bytes(limit.failure.request_bytes), format_bytes(map.free_bytes),
                  with_commas(map.segment_count), format_bytes(map.largest_free_bytes),
                  std::ssize(map.segments) < map.segment_count
                      ? fmt::format(" The {} largest segments are drawn.", map.segments.size())
                      : "");
  const Element figure = captioned(parent, "Pool at the failure", Source::simulated);
  const Element image = add_image(figure, summary);
  image.add("path", {{"class", "used"}, {"d", wrapped_stretch(0, kMapLines)}});
  image.add("path", {{"class", "free"}, {"d", free}});
  image.add("path", {{"class", "seam"}, {"d", seams}});
  add_legend(figure, {{"in use", "used"}, {"free", "free"}});
  figure.add("p").text(summary);
}

std::optional<double> seconds_at(const std::string& moment) {
  std::tm time{};
  if (::strptime(moment.c_str(), "%Y-%m-%dT%H:%M:%SZ", &time) == nullptr) return std::nullopt;
  return real(::timegm(&time));
}

void add_history_chart(Element parent, const Row& row, Source source) {
  const std::int64_t steps = row.headline().steps;
  std::vector<Series> lines;
  std::map<double, std::string> dates;
  bool has_history = false;
  for (const Nights& nights : row.cards) {
    Series line{lines.empty() ? "a line a card" : "", "own faint"};
    for (const Reading& night : nights) {
      const SafeBatch* claim = night.claim_for(steps);
      const std::optional<double> moment = seconds_at(night.started_at());
      const bool refuted = night.cell->is_refuted();
      if (claim == nullptr || !moment || refuted) continue;
      line.points.push_back({*moment, real(claim->batch)});
      dates[*moment] = date_of(night.started_at());
    }
    has_history = has_history || !is_flat(line);
    lines.push_back(std::move(line));
  }
  if (!has_history) return;
  const Tick first{dates.begin()->first, dates.begin()->second};
  const Tick last{dates.rbegin()->first, dates.rbegin()->second};
  const Axis x{"night", first.value, last.value, false, {first, last}};
  const Axis y =
      counting_axis(fmt::format("safe batch for {} steps", with_commas(steps)), highest_of(lines));
  add_line_chart(captioned(parent, "History", source), x, y, lines);
}

}  // namespace

void add_row_charts(Element parent, const Row& row, Source source) {
  add_length_chart(parent, row, source);
  // The others would show as safe what the page says is not.
  if (!row.headline().batch()) return;
  const CellResult& cell = row.cell();
  add_survival_chart(parent, cell);
  if (const auto& limit = cell.safe.back().limit; limit && cell.limit_history) {
    add_timeline_chart(parent, cell.limit_history->timeline, *limit);
    add_block_map_chart(parent, cell.limit_history->block_map, *limit);
  }
  add_history_chart(parent, row, source);
}

}  // namespace oombench::output
