#include "harness/pytorch/script_execution.hpp"

#include <fmt/core.h>

#include <fstream>

#include "harness/base/child_process.hpp"
#include "harness/base/clock.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/documents/json.hpp"
#include "harness/pytorch/confine/status.hpp"
#include "harness/pytorch/protocol.hpp"
#include "harness/pytorch/runner.hpp"
#include "harness/pytorch/script_workload.hpp"

namespace oombench::pytorch {
namespace {

namespace fs = std::filesystem;

constexpr double kLongestStepSeconds = 1800;

class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_ = make_temporary_folder();
};

Names command_for(const ExecutionRequest& request, const fs::path& scratch) {
  std::map<std::string, std::string> values = {{"batch", std::to_string(request.batch)},
                                               {"seed", std::to_string(request.seed)},
                                               {"scratch", scratch}};
  for (const auto& [key, value] : request.values) values.emplace(key, to_text(value));
  Names command = with_values(request.script.command, values);
  if (request.script.is_confined)
    command.insert(command.begin(), {support_file("confine"), scratch});
  return command;
}

Variables variables_for(const ExecutionRequest& request, const fs::path& scratch) {
  const std::string allocator = allocator_settings(request.allocator);
  Json settings = {{"folder", scratch.string()},
                   {"steps", request.steps},
                   {"is_traced", request.is_traced},
                   {"allocator", allocator},
                   {"memory_fraction", memory_fraction(request.allocator, request.card,
                                                       request.real_card.has_value())}};
  if (!request.real_card) settings["virtual_library"] = support_file("virtual_card.so").string();

  const char* path = std::getenv("PYTHONPATH");
  Variables variables = {
      {"OOMBENCH_SCRIPT", dump(settings)},
      {"PYTHONPATH",
       support_file("site").string() + (path != nullptr ? ":" + std::string(path) : "")},
      {"PYTHONUNBUFFERED", "1"},
      {"CUDA_VISIBLE_DEVICES", request.real_card.value_or("0")},
      // Experiment trackers must not log a trial as a run, nor a hub receive its weights.
      {"WANDB_MODE", "disabled"},
      {"COMET_MODE", "disabled"},
      {"COMET_DISABLE_AUTO_LOGGING", "1"},
      {"NEPTUNE_MODE", "debug"},
      {"CLEARML_OFFLINE_MODE", "1"},
      {"MLFLOW_TRACKING_URI", "sqlite:///" + (scratch / "mlflow.db").string()},
      {"HF_HUB_OFFLINE", "1"},
      {"YOLO_OFFLINE", "true"}};
  for (const char* name : {"TMPDIR", "MPLCONFIGDIR", "YOLO_CONFIG_DIR", "TRITON_CACHE_DIR"})
    variables[name] = scratch;
  if (!allocator.empty()) variables["PYTORCH_CUDA_ALLOC_CONF"] = allocator;
  if (!request.real_card) {
    variables[kCardVariable] = setup_to_text(request.card);
    variables["TORCHDYNAMO_DISABLE"] = "1";
  }
  return variables;
}

/// Made safe to print, line by line.
std::string last_lines_of(const fs::path& log) {
  constexpr std::streamoff kMostBytes = 16 * kKiB;
  constexpr std::ptrdiff_t kMostLines = 60;
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(file.tellg() - kMostBytes, 0));
  Names lines;
  for (std::string line; std::getline(file, line);)
    lines.push_back(printable(line.substr(line.rfind('\r') + 1)));
  lines.erase(lines.begin(), lines.end() - std::min(kMostLines, std::ssize(lines)));
  return join(lines, "\n");
}

[[noreturn]] void raise_failure(const ExecutionRequest& request, int status, const fs::path& log) {
  const std::string output = last_lines_of(log);
  if (const auto at = output.rfind("the virtual card does not support"); at != std::string::npos)
    throw Inconclusive(output.substr(at, output.find('\n', at) - at) +
                       ", so this needs a real one");
  if (status == kUnconfinedStatus && request.script.is_confined) throw Inconclusive(output);
  std::string message = fmt::format("the script ended with status {} at batch {}:\n{}", status,
                                    request.batch, output);
  if (status == 0) {
    message =
        "the script ended without using CUDA in PyTorch. It must run in a Python that has a "
        "CUDA build of PyTorch, and without -I, -E or -S. It printed:\n" +
        output;
  } else if (request.script.is_confined &&
             // The second is how torch.save reports it.
             (output.find("Permission denied") != std::string::npos ||
              output.find("cannot be opened") != std::string::npos)) {
    message += "\noombench keeps a script from changing your files. Have it write to {scratch}.";
  }
  throw UsageError(message);
}

Execution execution_from_json(const Json& json, const ExecutionRequest& request) {
  Execution execution{.versions = json.at("versions"), .habits = json.at("habits")};
  TrialResult& result = execution.result;
  result.steps_completed = result.steps_computed = json.at("steps_completed");
  result.peak_requested_bytes = json.at("peak_requested_bytes");
  result.peak_allocated_bytes = json.at("peak_allocated_bytes");
  result.peak_reserved_bytes = json.at("peak_reserved_bytes");
  if (json.contains("trace")) execution.trace = trace_from_json(json["trace"], request.batch);
  if (!json.contains("failure")) return execution;
  const Json& failure = json["failure"];
  result.outcome = Outcome::oom;
  result.failure = {.step = result.steps_completed,
                    .phase = failure.at("phase"),
                    .layer = printable(failure.at("site").get<std::string>()),
                    .request_bytes = failure.at("request_bytes"),
                    .requested_bytes = failure.at("requested_bytes"),
                    .allocated_bytes = failure.at("allocated_bytes"),
                    .reserved_bytes = failure.at("reserved_bytes")};
  return execution;
}

}  // namespace

Execution execute(const ExecutionRequest& request, const std::function<void()>& check) {
  const Scratch scratch;
  const fs::path answer = scratch.path() / "enough.json";
  const fs::path log = scratch.path() / "output.log";
  std::exception_ptr interruption;
  Stopwatch step_time;
  std::uintmax_t marks = 0;
  const auto should_stop = [&] {
    try {
      check();
      std::error_code ignored;
      const std::uintmax_t now = fs::file_size(scratch.path() / "progress", ignored);
      if (std::exchange(marks, now) != now) step_time = {};
      if (step_time.seconds() > kLongestStepSeconds)
        throw Inconclusive("the script made no step in " + format_duration(kLongestStepSeconds));
    } catch (...) {
      interruption = std::current_exception();
    }
    return interruption || is_there(answer);
  };
  const auto status = run_to_log(command_for(request, scratch.path()),
                                 variables_for(request, scratch.path()), log, should_stop);
  if (interruption) std::rethrow_exception(interruption);
  const fs::path found = is_there(answer) || status != 0 ? answer : scratch.path() / "ended.json";
  if (!is_there(found)) raise_failure(request, status.value_or(1), log);
  return execution_from_json(Json::parse(read_file(found, 4 * kGiB)), request);
}

}  // namespace oombench::pytorch
