#include "harness/cli/sweep_options.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <set>

#include "harness/base/parse.hpp"
#include "harness/cli/output.hpp"
#include "harness/engine/search/settings.hpp"
#include "harness/pytorch/script_workload.hpp"

namespace oombench::cli {
namespace {

constexpr std::int64_t kMostSeeds = 100'000;
constexpr std::int64_t kMostShards = 100'000;

std::optional<std::int64_t> number_in_variable(const char* name) {
  const auto value = variable(name);
  return value ? std::optional(parse_integer(*value, name, 0, 100 * kMostShards)) : std::nullopt;
}

Shard shard_of_scheduler() {
  if (const auto id = number_in_variable("SLURM_ARRAY_TASK_ID")) {
    const std::int64_t count = number_in_variable("SLURM_ARRAY_TASK_COUNT").value_or(0);
    const auto first = number_in_variable("SLURM_ARRAY_TASK_MIN");
    const auto last = number_in_variable("SLURM_ARRAY_TASK_MAX");
    const std::int64_t index = *id - first.value_or(0);
    if (count == 0 || index < 0 || index > count ||
        (first && last && *last - *first + 1 != count)) {
      throw UsageError(
          "this Slurm array's task numbers have gaps, or SLURM_ARRAY_TASK_COUNT is not set; give "
          "--shard I/N");
    }
    return {index % count, count};
  }
  const auto index = number_in_variable("JOB_COMPLETION_INDEX");
  if (!index) return {};
  const std::int64_t count = number_in_variable("JOB_COMPLETIONS").value_or(0);
  if (*index >= count)
    throw UsageError(
        "JOB_COMPLETION_INDEX is set, so set JOB_COMPLETIONS to the Job's completions too, or give "
        "--shard I/N");
  return {*index, count};
}

}  // namespace

void SweepOptions::add_to(Command& command) {
  command.option("--preset", "NAME", preset,
                 "quick: up to 10,000 steps; standard: 100,000; full: 1,000,000 at --risk 5%");
  command.option("--steps", "N,N,...", steps, "Run lengths, in place of the preset's");
  command.option("--seeds", "N", seeds,
                 "Search with this many seeds, and confirm the answer with as many new ones");
  command.option("--risk", "PERCENT", risk,
                 "Confirm on enough seeds to bound the chance of failure by this");
  command.option(
      "--headroom", "PERCENT", headroom,
      "Memory that a safe batch must leave unused (default: 5%; 25% for ONNX inference)");
  command.mark_rare({"--seeds"});
}

SweepSettings SweepOptions::parse() const {
  SweepSettings settings = engine::settings_of(parse_name<engine::Preset>(preset, "--preset"));
  if (headroom) settings.headroom_percent = parse_percent(*headroom, "--headroom");
  if (steps) {
    std::set<std::int64_t> lengths;
    for (const std::string& text : split(*steps, ',')) {
      if (text.size() > 1 && text.starts_with('0'))
        throw UsageError("--steps: commas separate run lengths, so write 10,000 as 10000");
      lengths.insert(parse_integer(text, "--steps", 1, engine::kMostSteps));
    }
    settings.steps.assign(lengths.begin(), lengths.end());
    // Scripts give such lists as 100,500, so it cannot be refused.
    if (std::string number = *steps; RE2::FullMatch(number, R"(\d{1,3}(,\d{3})+)")) {
      std::erase(number, ',');
      tell(fmt::format(
          "--steps {} is ambiguous, and is read as the run lengths {}. For one run, write {}.",
          *steps, join(split(*steps, ','), " and "), number));
    }
  }
  if (seeds && risk) throw UsageError("give --seeds or --risk, not both");
  if (seeds) {
    settings.seeds = parse_integer(*seeds, "--seeds", 1, kMostSeeds);
    settings.risk_percent.reset();
  } else if (risk) {
    settings.risk_percent = parse_percent(*risk, "--risk");
    if (settings.risk_percent < 0.01) throw UsageError("--risk: it must be at least 0.01%");
  }
  return settings;
}

void SweepOptions::override_headroom_of(std::vector<engine::Cell>& cells) const {
  if (!headroom) return;
  for (engine::Cell& cell : cells) cell.settings.own_headroom_percent.reset();
}

void RunOptions::add_to(Command& command) {
  cells.add_to(command, true);
  sweep.add_to(command);
  command.option("--time-limit", "TIME", time_limit,
                 "Stop after this long, such as 2h, and report what is finished");
  command.option("-j,--jobs", "N", jobs, "Simulated trials at once (default: all cores)");
  command.flag("--no-remedies", no_remedies,
               "Leave out the remedies and survival curves, which take half of the time");
  command.mark_rare({"--jobs", "--no-remedies"});
}

app::RunRequest RunOptions::parse(const std::string& searched_key) const {
  app::RunRequest request{.settings = sweep.parse()};
  request.cells = cells.parse(searched_key);
  if (!cells.command.empty() && !pytorch::has_placeholder(cells.command, "batch"))
    throw UsageError("the command needs {batch} in an argument, as in: --batch-size {batch}");
  sweep.override_headroom_of(request.cells);
  request.extras.studies = !no_remedies;
  if (jobs) request.jobs = static_cast<int>(parse_integer(*jobs, "--jobs", 1, 1024));
  if (time_limit) request.time_limit_seconds = parse_duration(*time_limit, "--time-limit");
  return request;
}

Shard parse_shard(const std::optional<std::string>& text) {
  if (!text) return shard_of_scheduler();
  const Names parts = split(*text, '/');
  if (parts.size() != 2) throw UsageError("--shard: " + in_quotes(*text) + " is not I/N");
  const std::int64_t count = parse_integer(parts[1], "--shard", 1, kMostShards);
  return {parse_integer(parts[0], "--shard", 0, count) % count, count};
}

}  // namespace oombench::cli
