#include "harness/base/files.hpp"
#include "harness/base/parallel.hpp"
#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/cli/shared_options.hpp"
#include "harness/device/simulated_device.hpp"
#include "harness/report/snapshot_text.hpp"
#include "harness/traces/pickle.hpp"
#include "harness/traces/snapshot_replay.hpp"
#include "harness/traces/trace.hpp"

namespace oombench {
namespace {

struct ReplayOptions {
  std::string file;
  std::optional<std::string> allocator;
  std::optional<std::string> gpu;
  DeviceChoices device{.device = "sim:ideal"};
  Output output;
};

ReplayDocument replay_text(std::string text, const std::string& file,
                           const SnapshotChoices& choices, const Target& target) {
  if (text.starts_with("PK\x03\x04") || text.starts_with("\x1f\x8b")) {
    throw UsageError(
        in_quotes(file) +
        " is a zip or gzip archive. Unpack it; torch.save() does not write a snapshot");
  }
  if (choices.gpu) throw UsageError("--gpu: only a snapshot has several GPUs");
  const Trace trace = parse_trace(std::exchange(text, {}), file);
  const AllocatorConfig config = choices.allocator.value_or(AllocatorConfig{});
  SimulatedDevice device(target.setup);
  return {target.provenance, replay(trace, *make_allocator(config, device, target.setup)),
          config.to_string()};
}

ReplayDocument replay_pickle(std::string bytes, const std::string& file,
                             const SnapshotChoices& choices, const Target& target) {
  try {
    const Snapshot snapshot = read_snapshot(std::exchange(bytes, {}));
    return replay_snapshot(snapshot, target, choices);
  } catch (const UsageError& error) {
    throw UsageError(in_quotes(file) + ": " + error.what());
  }
}

ExitStatus replay_file(ReplayOptions options) {
  if (options.device.device == "auto") options.device.device = "sim:ideal";
  if (options.device.device.starts_with("cuda:")) {
    throw Inconclusive("a trace is replayed on a simulated card only; use --device sim:CARD");
  }
  SnapshotChoices choices{.any_card =
                              options.device.device == "sim:ideal" && !options.device.capacity};
  if (options.allocator) choices.allocator = AllocatorConfig::parse(*options.allocator);
  if (options.gpu) choices.gpu = parse_integer(*options.gpu, "--gpu", 0, kMostSnapshotDevices - 1);
  const Target target = open_target(options.device, available_cores());
  options.output.check();

  // A pickle has no byte order mark, so it comes back as it is.
  std::string content = read_text_file(options.file, kLargestPickle);
  const auto replay_content = is_pickle(content) ? replay_pickle : replay_text;
  const ReplayDocument document = replay_content(std::move(content), options.file, choices, target);
  options.output.deliver(
      to_json_text(document),
      (document.snapshot ? snapshot_text(*document.snapshot) : "") + to_terminal_text(document));
  return document.oom_event ? ExitStatus::finding : ExitStatus::fine;
}

}  // namespace

Command replay_command(CLI::App& app) {
  Command command(app, "replay",
                  "Put a PyTorch memory snapshot, or a trace of allocations, through an allocator");
  const auto options = std::make_shared<ReplayOptions>();
  command.option("file", "FILE", options->file,
                 "A snapshot's pickle, or one event a line: 'a ID BYTES' or 'f ID'");
  command.option("--allocator", "NAME", options->allocator,
                 "See 'oombench list allocators'. Default: a snapshot's own, else pytorch");
  command.option("--gpu", "N", options->gpu, "Which of a snapshot's GPUs. Default: the fullest");
  command.option("-d,--device", "DEVICE", options->device.device, "sim:CARD or sim:FILE");
  add_simulated_card_options(command, options->device);
  options->output.add_options(command);
  command.examples(
      "  oombench replay snapshot.pickle\n"
      "  oombench replay training.trace --capacity 8GiB\n"
      "  oombench replay training.trace -d sim:t4 --allocator direct --json");
  command.on_run([options] { return replay_file(*options); });
  return command;
}

}  // namespace oombench
