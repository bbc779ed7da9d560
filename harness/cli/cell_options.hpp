#pragma once

#include "harness/cli/command.hpp"
#include "harness/engine/search/cell.hpp"

namespace oombench::cli {

/// The options that choose cells, as typed. An empty list means the default.
struct CellOptions {
  Names workloads;
  Names parameters;
  Names allocators;
  Names precisions;
  std::optional<std::string> workspace;
  std::optional<std::string> leak;
  std::optional<std::string> co_tenant;
  Names labels;
  Names command;
  bool unconfined = false;

  /// With `several`, workloads, allocators and precisions may each be given more than once.
  void add_to(Command& its_command, bool several);
  /// For the commands that can run a user's script in place of a workload.
  void add_script_to(Command& its_command);

  /// Their product, each cell once. Every file is read once. Throws UsageError or InvalidCell.
  [[nodiscard]] std::vector<engine::Cell> parse(const std::string& searched_key = "") const;
};

/// The values that a parameter takes: "sgd|adam", "32..8192".
std::string range_of(const Parameter& parameter);

}  // namespace oombench::cli
