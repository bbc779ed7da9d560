#include "harness/app/verify.hpp"

#include "harness/base/parallel.hpp"
#include "harness/base/parse.hpp"
#include "harness/base/text.hpp"
#include "harness/cli/output.hpp"

namespace oombench::cli {
namespace {

struct VerifyOptions {
  std::string result;
  std::string python = variable("PYTHON").value_or("python3");
  std::string card = "auto";
  std::string steps = "100";
  std::optional<std::string> taken;
  std::optional<std::string> time_limit;
  std::optional<std::string> jobs;
  bool no_max_batch = false;
};

ExitStatus verify_result(const VerifyOptions& options) {
  app::VerifyRequest request{
      .result = options.result,
      .python = options.python,
      .card = parse_name<app::CardChoice>(options.card, "--on"),
      .steps = parse_integer(options.steps, "--steps", 1, 999'999'999),
      .finds_max_batch = !options.no_max_batch,
      .jobs = options.jobs ? static_cast<int>(parse_integer(*options.jobs, "--jobs", 1, 1024))
                           : std::min(available_cores(), 4)};
  for (const std::string& share : options.taken ? split(*options.taken, ',') : Names{})
    request.taken_percent.push_back(parse_percent(share, "--taken"));
  if (const auto& limit = options.time_limit)
    request.time_limit_seconds =
        parse_duration(*limit + (to_number(*limit) ? "s" : ""), "--time-limit");
  return app::verify(request, [](const std::string& line) { print_if_possible(line + "\n"); });
}

}  // namespace

Command verify_command(CLI::App& app) {
  Command command(app, "verify",
                  "Run a result's safe batches in real PyTorch, and mark the result");
  const auto options = std::make_shared<VerifyOptions>();
  command.option("result", "FILE", options->result,
                 "What 'oombench run --out' saved; it is rewritten");
  command.option("--python", "PYTHON", options->python,
                 "The Python that has PyTorch and torchvision; $PYTHON sets it too");
  command.option("--on", "CARD", options->card,
                 "card, virtual, or auto: the result's own model if it is here, else virtual");
  command.option("--steps", "N", options->steps, "Steps to run each safe batch for");
  command.option(
      "--taken", "PERCENT,...", options->taken,
      "Shares of memory to take away, in turn (default: 0%,2%,4% on the virtual card, else 0%)");
  command.option("--time-limit", "TIME", options->time_limit,
                 "For the whole check, in seconds or such as 10m");
  command.option("-j,--jobs", "N", options->jobs,
                 "Cells to check at once on the virtual card (default: the cores, up to 4)");
  command.flag("--no-max-batch", options->no_max_batch, "Do not look for PyTorch's own max batch");
  command.examples(
      "  oombench run -w vgg16 -d sim:rtx-3090 --out vgg.json\n"
      "  oombench verify vgg.json --python .venv --steps 30\n\n"
      "It exits with 1 if a safe batch runs out of memory. The virtual card needs no GPU.");
  command.on_run([options] { return verify_result(*options); });
  return command;
}

}  // namespace oombench::cli
