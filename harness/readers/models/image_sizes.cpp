#include "harness/readers/models/image_sizes.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "harness/base/decoding/text_file.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/parse.hpp"
#include "harness/base/text.hpp"

namespace oombench::readers {
namespace {

using Fields = std::vector<std::string>;

constexpr Bytes kLargestTableBytes = kGiB;
constexpr std::size_t kMostDistinctSizes = 1'000'000;
constexpr std::size_t kLongestRecordBytes = kMiB;
constexpr int kMostTitleRows = 100;

/// The records of a CSV, as RFC 4180 quotes them, with any line ending. A quote that does not open
/// its field is text, as in `5" disk`; Boost.Tokenizer would take it as opening, and shift columns.
class Records {
 public:
  Records(std::string_view text, char separator)
      : rest_(text.data(), text.size()),
        field_(std::make_shared<RE2>(
            fmt::format(
                R"re( *(?:"((?:[^"]|"")*)")?( *[^" {0}\r\n][^{0}\r\n]*| *)({0}|\r\n?|\n|$))re",
                RE2::QuoteMeta(std::string(1, separator))),
            RE2::Latin1)),
        separator_(separator) {}

  [[nodiscard]] char separator() const { return separator_; }
  /// Where the last record began.
  [[nodiscard]] std::string place() const { return fmt::format("line {}", line_); }

  std::optional<Fields> next() {
    if (rest_.empty()) return std::nullopt;
    line_ = next_line_++;
    re2::StringPiece record = rest_.substr(0, kLongestRecordBytes);
    Fields fields;
    for (std::string end(1, separator_); end == std::string(1, separator_);) {
      std::string quoted;
      std::string plain;
      const bool is_whole = RE2::Consume(&record, *field_, &quoted, &plain, &end);
      if (!is_whole) throw UsageError(place() + " opens a quote that is never closed");
      if (end.empty() && rest_.size() > kLongestRecordBytes)
        throw UsageError(place() + " is longer than " + format_bytes(kLongestRecordBytes));
      next_line_ += std::count(quoted.begin(), quoted.end(), '\n');
      fields.push_back(quoted + plain);
    }
    rest_.remove_prefix(record.data() - rest_.data());
    return fields;
  }

 private:
  re2::StringPiece rest_;
  std::shared_ptr<const RE2> field_;
  char separator_;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
};

struct Header {
  Records rest;
  std::size_t columns;
  std::vector<std::size_t> wanted;
  std::optional<std::size_t> count;
  std::string count_title;
};

/// "Image Width (px)" and "img_w" are both the width, and "L0" is level0.
std::string column_meaning(const std::string& title) {
  std::string name = lower_case(title);
  std::erase_if(name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  for (const std::string_view unit : {"pixels", "px"}) {
    if (name.ends_with(unit)) name.resize(name.size() - unit.size());
  }
  if (name == "count" || name == "images" || name == "frames" || name == "frequency")
    return "count";
  for (const std::string_view prefix : {"image", "img"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.size() == 2 && name[0] == 'l') return "level" + name.substr(1);
  if (name == "w") return "width";
  return name == "h" ? "height" : name;
}

std::optional<Header> header_of(const Fields& titles, const Records& rest, const Names& wanted) {
  std::multimap<std::string, std::size_t> columns;
  for (std::size_t i = 0; i < titles.size(); ++i) columns.emplace(column_meaning(titles[i]), i);
  if (!std::all_of(wanted.begin(), wanted.end(),
                   [&](auto& name) { return columns.contains(name); }))
    return std::nullopt;
  const auto only = [&](const std::string& meaning) -> std::optional<std::size_t> {
    if (columns.count(meaning) > 1)
      throw UsageError(fmt::format("{} has more than one {} column", rest.place(), meaning));
    return columns.contains(meaning) ? std::optional(columns.find(meaning)->second) : std::nullopt;
  };
  Header header{rest, titles.size(), {}, only("count")};
  for (const std::string& name : wanted) header.wanted.push_back(only(name).value());
  if (header.count) header.count_title = trimmed(titles[*header.count]);
  return header;
}

std::optional<Header> find_header(std::string_view text, const Names& wanted) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Records records(text, separator);
    for (int row = 0; row <= kMostTitleRows; ++row) {
      const auto titles = records.next();
      if (!titles) break;
      if (auto header = header_of(*titles, records, wanted)) return header;
    }
  }
  return std::nullopt;
}

/// "640.0", "6.4E+02" and "1 024" are whole. A file with semicolons has decimal commas, so there
/// "1.024" has a thousands separator, and in any other "1,024" has. The other way round is refused.
std::int64_t whole_field(std::string_view field, char separator, const std::string& what,
                         std::int64_t lowest, std::int64_t highest) {
  static const RE2 by_commas(R"([1-9]\d{0,2}([, '\x{a0}\x{202f}\x{2019}]\d{3})+)");
  static const RE2 by_points(R"([1-9]\d{0,2}([. '\x{a0}\x{202f}\x{2019}]\d{3})+)");
  std::string text(trimmed(field));
  const auto exponential =
      text.find_first_of("eE") == std::string::npos ? std::nullopt : to_number(text);
  if (exponential) text = fmt::format("{}", *exponential);
  for (const std::string_view zeros : {".0", ",0", ".00", ",00"}) {
    if (text.ends_with(zeros)) text.resize(text.size() - zeros.size());
  }
  if (RE2::FullMatch(text, separator == ';' ? by_points : by_commas))
    std::erase_if(text, [](char c) { return c < '0' || c > '9'; });
  return parse_integer(text, what, lowest, highest);
}

bool is_a_summary(const Fields& row) {
  static const std::set<std::string> kLabels = {"total", "totals", "grand total",
                                                "sum",   "mean",   "average"};
  return kLabels.contains(lower_case(trimmed(row.front())));
}

bool is_blank(Fields::const_iterator first, Fields::const_iterator last) {
  return std::all_of(first, last, [](const std::string& field) { return trimmed(field).empty(); });
}

/// False for a blank row or a comment. Throws for a row that would be misread as a sample.
bool is_a_sample(const Fields& row, const Header& header) {
  if (is_blank(row.begin(), row.end()) || (row.size() == 1 && row.front().starts_with('#')))
    return false;
  const std::string place = header.rest.place();
  if (row.size() > header.columns && !is_blank(row.begin() + header.columns, row.end()))
    throw UsageError(place + " has more fields than the header; is a separator unquoted?");
  if (is_a_summary(row))
    throw UsageError(place + " sums up the others, and is no sample; remove it");
  return true;
}

Names notes_on_weights(const Header& header, std::int64_t rows_with_zero) {
  if (!header.count) return {};
  std::string note =
      fmt::format("The table's column {} was used as a weight: how often each row occurs.",
                  in_quotes(header.count_title));
  if (rows_with_zero > 0) {
    note += fmt::format(
        " Rows with 0 there ({}) were kept, as occurring once; delete them if they "
        "never occur.",
        with_commas(rows_with_zero));
  }
  return {note};
}

std::optional<SizeTableFile> parse_size_table(std::string_view text, const Names& columns) {
  constexpr std::int64_t kLargestSide = 1 << 16;
  constexpr std::int64_t kMostVoxels = 1 << 24;
  std::optional<Header> header = find_header(text, columns);
  if (!header) return std::nullopt;
  const bool is_of_images = columns.front() == "width";
  std::map<std::vector<std::int64_t>, std::int64_t> counts;
  std::int64_t rows_with_zero = 0;
  while (const auto row = header->rest.next()) {
    if (!is_a_sample(*row, *header)) continue;
    const std::string place = header->rest.place();
    const auto field = [&](std::size_t column, const std::string& name, std::int64_t lowest,
                           std::int64_t highest) {
      return whole_field(column < row->size() ? (*row)[column] : "", header->rest.separator(),
                         fmt::format("{}: {}", place, name), lowest, highest);
    };
    std::vector<std::int64_t> values;
    for (std::size_t i = 0; i < columns.size(); ++i)
      values.push_back(
          field(header->wanted[i], columns[i], 1, is_of_images ? kLargestSide : kMostVoxels));
    const auto count = header->count ? field(*header->count, "count", 0, 1'000'000'000) : 1;
    // The column may count something else, such as objects, so no row is dropped for it.
    rows_with_zero += count == 0 ? 1 : 0;
    counts[values] += std::max<std::int64_t>(count, 1);
    if (counts.size() > kMostDistinctSizes)
      throw UsageError(
          fmt::format("it has more than {} different sizes", with_commas(kMostDistinctSizes)));
  }
  if (counts.empty())
    throw UsageError(is_of_images ? "it has a header, but no image"
                                  : "it has a header, but no frame");
  SizeTableFile table{{.columns = columns, .rows = {}}, notes_on_weights(*header, rows_with_zero)};
  for (const auto& [values, count] : counts) table.sizes.rows.push_back({values, count});
  return table;
}

std::vector<SizeTableFile> tables_in(std::string_view text, const std::set<Names>& kinds) {
  std::vector<SizeTableFile> tables;
  Names headers;
  for (const Names& columns : kinds) {
    if (auto table = parse_size_table(text, columns)) tables.push_back(std::move(*table));
    headers.push_back(join(columns, ","));
  }
  if (tables.empty())
    throw UsageError("it needs a header row that names these columns: " + join(headers, " or "));
  return tables;
}

}  // namespace

std::vector<SizeTableFile> read_size_tables(const std::filesystem::path& path,
                                            const std::set<Names>& kinds) {
  const std::string text = read_text_file(path, kLargestTableBytes);
  try {
    return tables_in(text, kinds);
  } catch (const UsageError& error) {
    throw UsageError(printable(path.string()) + ": " + error.what());
  }
}

Distribution parse_image_sizes(std::string_view text) {
  return tables_in(text, {Names{"width", "height"}}).front().sizes;
}

}  // namespace oombench::readers
