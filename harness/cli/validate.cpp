#include <fmt/chrono.h>

#include "harness/app/unattended/validation.hpp"
#include "harness/base/files.hpp"
#include "harness/base/parse.hpp"
#include "harness/base/text.hpp"
#include "harness/cli/output.hpp"

namespace oombench::cli {
namespace {

struct ValidateOptions {
  std::string device = "cuda:0";
  std::optional<std::string> archive;
  std::string budget = variable("OOMBENCH_BUDGET").value_or("460");
  std::string python = variable("PYTHON").value_or("python3");
  std::optional<std::string> scripts;
};

std::filesystem::path scripts_beside_program() {
  const std::filesystem::path prefix = program_folder().parent_path();
  const std::filesystem::path installed = prefix / "share/oombench/scripts";
  return is_there(installed) ? installed : prefix.parent_path() / "scripts";
}

ExitStatus validate_card(const ValidateOptions& options) {
  if (!options.device.starts_with("cuda:"))
    throw UsageError("--device must be a real card, such as cuda:0, not " +
                     in_quotes(options.device));
  const std::string usual_archive =
      fmt::format("{}/oombench-validation-{:%Y%m%dT%H%M%SZ}.tar.gz", variable("OUT").value_or("."),
                  fmt::gmtime(std::time(nullptr)));
  return app::validate({.device = options.device,
                        .archive = options.archive.value_or(usual_archive),
                        .budget_seconds = parse_integer(
                            options.budget, "--budget (or OOMBENCH_BUDGET)", 1, 1'000'000'000),
                        .python = options.python,
                        .programs = variable("OOMBENCH_BIN").value_or(program_folder()),
                        .scripts = options.scripts.value_or(scripts_beside_program()),
                        .has_libraries_from = variable("OOMBENCH_LIBS_FROM").has_value()},
                       [](const std::string& line) { print_if_possible(line + "\n"); });
}

}  // namespace

Command validate_command(CLI::App& app) {
  Command command(app, "validate",
                  "Check oombench itself on a real card, and save the evidence in an archive");
  const auto options = std::make_shared<ValidateOptions>();
  command.option("-d,--device", "DEVICE", options->device, "cuda:N or cuda:UUID");
  command.option("--out", "ARCHIVE", options->archive,
                 "The .tar.gz to write (default: a new one in $OUT, or here)");
  command.option("--budget", "SECONDS", options->budget,
                 "Time for all the stages; $OOMBENCH_BUDGET sets it too");
  command.option("--python", "PYTHON", options->python,
                 "The Python that has PyTorch; $PYTHON sets it too");
  command.option("--scripts", "FOLDER", options->scripts,
                 "Where verify_torch.py is (default: with this program)");
  command.examples(
      "  oombench validate --out card.tar.gz\n\nIt exits with the highest status of any stage; a "
      "timeout is 3.");
  command.on_run([options] { return validate_card(*options); });
  return command;
}

}  // namespace oombench::cli
