#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/output/exports/exports.hpp"
#include "harness/output/exports/wording.hpp"

namespace oombench::output {
namespace {

using Record = nlohmann::ordered_json;

template <typename T>
Record or_null(const std::optional<T>& value) {
  return value ? Record(*value) : Record();
}

Record record_of(const CardClass& card, const Row& row, const Figure& figure) {
  const RunDocument& run = *figure.reading.run;
  const CellResult& cell = *figure.reading.cell;
  const Limit* limit = limit_of(figure);
  Record record;
  record["source"] = name_of(card.source);
  record["card"] = card.model;
  for (const char* mode : {"ecc", "mig", "display"}) record[mode] = run.fact(mode);
  record["workload"] = row.workload;
  record["input"] = cell.input;
  record["optimizer"] = optimizer_of(cell);
  record["precision"] = cell.precision;
  record["allocator"] = cell.allocator;
  record["steps"] = figure.steps;
  record["status"] = name_of(figure.standing);
  record["safe_batch"] = or_null(figure.batch());
  record["any_length"] = figure.any_length;
  // A measured row has no field to say that its risk is simulated, so it gives none.
  const bool is_simulated = figure.claim != nullptr && figure.claim->seeds_simulated;
  record["risk_bound"] = or_null(is_simulated ? std::nullopt : risk_bound_of(figure));
  record["max_batch"] = or_null(figure.max_batch);
  // A result of an older release has only the cause of its limit's failure.
  record["limited_by"] =
      limit != nullptr ? Record(name_of(figure.claim->limited_by.value_or(limit->failure.cause)))
                       : Record();
  record["headroom_percent"] = headroom_of(run.settings, row.cell());
  record["date"] = date_of(figure.reading.started_at());
  record["cards"] = figure.cards;
  record["outlier"] = figure.outlier;
  record["usable_bytes"] = run.card.usable_bytes;
  record["workspace"] = cell.workspace;
  record["leak_bytes"] = cell.leak_bytes;
  record["co_tenant_bytes"] = cell.co_tenant_bytes;
  Record& parameters = record["parameters"] = Record::object();
  for (const auto& parameter : cell.parameters)
    std::visit([&](const auto& value) { parameters[parameter.first] = value; }, parameter.second);
  record["definition"] = cell.definition;
  record["notes"] = join(cautions_of(figure), " ");
  record["page"] = card.page_path() + "#" + row.anchor;
  record["label"] = row.cell().label;
  const Verification* check = pytorch_check_of(figure);
  record["pytorch_check"] = check == nullptr ? "not-checked" : check->passed ? "passed" : "failed";
  record["pytorch_version"] = check != nullptr ? Record(check->torch) : Record();
  record["pytorch_steps"] = check != nullptr ? Record(check->steps) : Record();
  record["pytorch_source"] = check != nullptr ? Record(name_of(check->source)) : Record();
  return record;
}

std::vector<Record> records_of(const Tables& tables) {
  std::vector<Record> records;
  for (const CardClass& card : tables.classes()) {
    for (const auto& [key, row] : card.rows) {
      for (const Figure& figure : row.figures) records.push_back(record_of(card, row, figure));
    }
  }
  return records;
}

std::string dumped(const Record& value) {
  return value.dump(-1, ' ', false, Record::error_handler_t::replace);
}

/// A spreadsheet runs text that starts like a formula, even in quotes; an apostrophe stops that.
std::string csv_text(const std::string& text) {
  const std::string shown = printable(text);
  std::string field = trimmed(shown).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char c : shown) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

std::string csv_field(const Record& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return csv_text(value.get<std::string>());
  return value.is_object() ? csv_text(dumped(value)) : dumped(value);
}

}  // namespace

std::string tables_csv(const Tables& tables) {
  std::string text;
  for (const Record& record : records_of(tables)) {
    Names names;
    Names fields;
    for (const auto& field : record.items()) {
      names.push_back(field.key());
      fields.push_back(csv_field(field.value()));
    }
    if (text.empty()) text = join(names, ",") + "\n";
    text += join(fields, ",") + "\n";
  }
  return text;
}

std::string tables_json(const Tables& tables) {
  // A record a line, so that a change shows as one in version control.
  Names lines;
  for (const Record& record : records_of(tables)) lines.push_back(dumped(record));
  return fmt::format(R"({{"schema_version":{},"kind":"tables","date":{},"rows":[{}]}}{})",
                     kSchemaVersion, dumped(date_of(tables.updated_at())),
                     "\n" + join(lines, ",\n") + "\n", "\n");
}

}  // namespace oombench::output
