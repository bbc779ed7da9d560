#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/progress_display.hpp"
#include "harness/cli/sweep_options.hpp"
#include "harness/engine/search/value_search.hpp"

namespace oombench::cli {
namespace {

struct RunCommandOptions : RunOptions {
  Names devices;
  std::optional<std::string> batch;
  std::optional<std::string> search;
  std::optional<std::string> shard;
  bool details = false;
  bool resume = false;
  Output output;
};

app::RunRequest parse_run(const RunCommandOptions& options) {
  const Shard shard = parse_shard(options.shard);
  app::RunRequest request = options.parse(options.search.value_or(""));
  request.devices = options.device.parse_each(options.devices);
  if (options.batch)
    request.settings.batch = parse_integer(*options.batch, "--batch", 1, kLargestSize);
  if (options.search) {
    if (!options.batch) throw UsageError("--search needs the --batch that must be safe");
    for (const engine::Cell& cell : request.cells)
      request.settings.search =
          engine::searched_parameter(*cell.request.workload, *options.search).key;
  }
  if (options.resume && !options.output.path)
    throw UsageError("--resume needs the --out FILE of the run to go on with");
  request.shard = shard;
  request.result_file = options.output.path;
  request.resume = options.resume;
  const bool shows_studies = options.details || options.output.json || options.output.path;
  request.extras = {.studies = shows_studies && request.extras.studies,
                    .smallest_card = !request.has_several_cards()};
  return request;
}

ExitStatus run_sweeps(const RunCommandOptions& options) {
  const app::RunRequest request = parse_run(options);
  ProgressDisplay display;
  std::vector<RunDocument> documents;
  const auto deliver = [&](const RunDocument& document) {
    if (!request.has_several_cards())
      return print(options.output.json ? to_json_text(document)
                                       : output::report_text({document}, options.details));
    if (!options.output.json) return documents.push_back(document);
    std::string text = to_json_text(document);
    std::erase(text, '\n');
    print(text + "\n");
  };
  const ExitStatus status =
      app::run(request, {[&](double share) { display.update(share); },
                         [&](const std::string& line) { display.log(line); }, deliver});
  if (!documents.empty()) print(output::report_text(documents, options.details));
  return status;
}

}  // namespace

Command run_command(CLI::App& app) {
  Command command(app, "run",
                  "Sweep batch size and run length on a card, and print its safe settings");
  const auto options = std::make_shared<RunCommandOptions>();
  command.option("-d,--device", "DEVICE", options->devices,
                 "auto (default), cuda:N, cuda:UUID, cuda:all, sim:CARD, sim:FILE or sim:all",
                 true);
  options->add_to(command);
  options->cells.add_script_to(command);
  command.option("--batch", "N", options->batch, "Ask whether this batch is safe; exit 1 if not");
  command.option("--search", "KEY", options->search,
                 "With --batch: find the largest safe value of this parameter");
  command.flag("--details", options->details, "Also say why each next batch dies, and what helps");
  options->device.add_settings_to(command);
  options->output.add_to(command);
  command.flag("--resume", options->resume,
               "Keep the rows that an earlier run with this --out finished, and do the rest");
  command.option("--shard", "I/N", options->shard,
                 "Do only every Nth row (default: the share of this Slurm or Kubernetes task)");
  command.mark_rare({"--shard"});
  command.examples(
      "  oombench run\n"
      "  oombench run -d sim:a100-80gb -w resnet50 --precision fp32 --precision amp\n"
      "  oombench run -d sim:t4 -d sim:l4 -d sim:rtx-4090 -w resnet50 -w v2b\n"
      "  oombench run -w mask-rcnn --batch 8\n"
      "  oombench run -w resnet50 --batch 8 --search size\n"
      "  oombench run -w model.onnx -p sizes=images.csv\n"
      "  oombench run -d sim:a100-80gb -- python train.py --batch-size {batch}\n"
      "  oombench run --preset standard --time-limit 2h --out result.json --resume\n"
      "  oombench run -w mask-rcnn -p max_side=0 --steps 1000,100000 --out result.json");
  command.on_run([options] { return run_sweeps(*options); });
  return command;
}

}  // namespace oombench::cli
