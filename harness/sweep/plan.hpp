#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/documents/run.hpp"
#include "harness/trial/spec.hpp"
#include "workloads/definition/workload.hpp"
#include "workloads/graph/errors.hpp"

namespace oombench {

inline Names names_of(Precision /*tag*/) { return {"fp32", "amp", "amp-bf16"}; }

/// The options that choose cells, as typed. An empty list means the default.
struct CellChoices {
  std::vector<std::string> workloads;
  std::vector<std::string> parameters;
  std::vector<std::string> allocators;
  std::vector<std::string> precisions;
  std::optional<std::string> workspace;
  std::optional<std::string> leak;
  std::optional<std::string> co_tenant;
};

/// A workload with all its parameters, an allocator, a precision and a workspace source.
struct Cell {
  CellSettings settings;
  TrialSpec spec;  ///< Lacks its card, batch, seed and length.
  std::shared_ptr<const Workload> workload;

  [[nodiscard]] bool has(const std::string& key) const { return settings.parameters.contains(key); }
  /// The same workload under other settings, which must be valid for it.
  [[nodiscard]] Cell with(CellSettings changed) const;
  [[nodiscard]] Cell with_parameter(const std::string& key, const ParameterValue& value) const;
};

struct InvalidCell : InvalidNetwork {
  InvalidCell(const std::string& problem, CellSettings cell)
      : InvalidNetwork(problem), settings(std::move(cell)) {}
  CellSettings settings;
};

/// The product of the choices, each cell once. Throws UsageError or InvalidCell.
std::vector<Cell> plan_cells(const CellChoices& choices, const std::vector<Workload>& catalogue,
                             WorkspaceKind default_workspace = WorkspaceKind::estimate);

/// The options that plan the cell of a stored result.
CellChoices choices_of(const CellSettings& stored);
/// That cell. Throws as `plan_cells` does.
Cell plan_cell(const CellSettings& stored, const std::vector<Workload>& catalogue);

/// A result with no findings yet: the cell's settings, and what is known without a trial.
CellResult blank_result(const Cell& cell);

/// The values that a parameter takes: "sgd|adam", "32..8192".
std::string range_of(const Parameter& parameter);

}  // namespace oombench
