#include "harness/app/gate/compare.hpp"
#include "harness/output/exports/comparison.hpp"

#include "harness/base/files.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/documents/reading.hpp"

namespace oombench::cli {
namespace {

OOMBENCH_NAMED_ENUM(Format, text, json, markdown, junit, prometheus)

struct CompareOptions {
  std::string baseline;
  std::string current;
  std::string memory_tolerance = "2%";
  std::string speed_tolerance = "10%";
  std::string format = "text";
  std::map<Format, std::optional<std::string>> files;
  Output output;
};

std::string written_as(Format format, const ComparisonDocument& document) {
  switch (format) {
    case Format::json: return to_json_text(document);
    case Format::markdown: return output::to_markdown(document);
    case Format::junit: return output::to_junit(document);
    case Format::prometheus: return output::to_prometheus(document);
    case Format::text: break;
  }
  return output::to_terminal_text(document);
}

std::vector<RunDocument> documents_in(const std::string& path) {
  std::vector<RunDocument> documents;
  for (StoredRun& run : read_runs({path})) documents.push_back(std::move(run.document));
  return documents;
}

void refuse_to_replace_input(const CompareOptions& options,
                             const std::optional<std::string>& report) {
  for (const std::string& input : {options.baseline, options.current}) {
    std::error_code ignored;
    if (report && std::filesystem::equivalent(*report, input, ignored))
      throw UsageError("a report would replace " + in_quotes(input) + ", which is being compared");
  }
}

ExitStatus compare_results(CompareOptions& options) {
  const auto format = parse_name<Format>(options.format, "--format");
  const app::Tolerances tolerances{parse_percent(options.memory_tolerance, "--memory-tolerance"),
                                   parse_percent(options.speed_tolerance, "--speed-tolerance")};
  options.output.open();
  refuse_to_replace_input(options, options.output.path);
  for (const auto& entry : options.files) {
    if (entry.second) require_writable(*entry.second, "--" + name_of(entry.first));
    refuse_to_replace_input(options, entry.second);
  }
  const std::vector<RunDocument> baselines = documents_in(options.baseline);
  const ComparisonDocument document =
      app::compare(baselines, documents_in(options.current), tolerances);
  std::vector<std::function<void()>> writes;
  for (const auto& entry : options.files) {
    if (entry.second)
      writes.emplace_back(
          [&] { write_file_whole(*entry.second, written_as(entry.first, document)); });
  }
  writes.emplace_back(
      [&] { options.output.deliver(to_json_text(document), written_as(format, document)); });
  write_each(writes);
  return exit_status_of(document.verdict);
}

}  // namespace

Command compare_command(CLI::App& app) {
  Command command(app, "compare", "Compare a result with a baseline, and fail on a regression");
  const auto options = std::make_shared<CompareOptions>();
  command.option("baseline", "BASELINE", options->baseline,
                 "A result of 'run', or a folder of them");
  command.option("current", "CURRENT", options->current, "The newer result, or a folder of them");
  command.option("--memory-tolerance", "PERCENT", options->memory_tolerance,
                 "How much a peak may grow");
  command.option("--speed-tolerance", "PERCENT", options->speed_tolerance,
                 "How much measured speed may fall");
  command.option("--format", "NAME", options->format,
                 "What to print: text, json, markdown, junit or prometheus");
  command.option("--markdown", "FILE", options->files[Format::markdown],
                 "Also save it as Markdown");
  command.option("--junit", "FILE", options->files[Format::junit], "Also save it as JUnit XML");
  command.option("--prometheus", "FILE", options->files[Format::prometheus],
                 "Also save it as a Prometheus textfile");
  options->output.add_to(command);
  command.examples(
      "  oombench compare baseline.json tonight.json\n  oombench compare baselines/ tonight/ "
      "--junit report.xml");
  command.on_run([options] { return compare_results(*options); });
  return command;
}

}  // namespace oombench::cli
