#pragma once

#include "harness/app/sweep/run.hpp"
#include "harness/cli/cell_options.hpp"
#include "harness/cli/device_options.hpp"

namespace oombench::cli {

/// The options that say how hard a sweep looks, as typed.
struct SweepOptions {
  std::string preset = "quick";
  std::optional<std::string> steps;
  std::optional<std::string> seeds;
  std::optional<std::string> risk;
  std::optional<std::string> headroom;

  void add_to(Command& command);
  [[nodiscard]] SweepSettings parse() const;
  /// A headroom that the user gave also holds for the cells that have one of their own.
  void override_headroom_of(std::vector<engine::Cell>& cells) const;
};

/// The options that `run` and `nightly` share. Each adds and reads its own device options.
struct RunOptions {
  SweepOptions sweep;
  CellOptions cells;
  DeviceOptions device;
  std::optional<std::string> jobs;
  bool no_remedies = false;
  std::optional<std::string> time_limit;

  void add_to(Command& command);
  [[nodiscard]] app::RunRequest parse(const std::string& searched_key = "") const;
};

/// From `--shard I/N`, where I may count from 0 or from 1: N/N is 0/N. Without it, from a Slurm
/// array, or from a Kubernetes Indexed Job that also sets JOB_COMPLETIONS.
Shard parse_shard(const std::optional<std::string>& text);

}  // namespace oombench::cli
