#include "harness/app/sweep/cells.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/readers/models/model_files.hpp"
#include "workloads/core/definition/extents.hpp"

namespace oombench::app {

engine::CellRequest catalogue_request(const std::string& workload) {
  return {std::make_shared<const Workload>(readers::workloads_for({workload}).front())};
}

engine::Cell cell_of(const CellSettings& stored) {
  if (!stored.command.empty())
    throw UsageError("a command that a result names is never run: " + in_quotes(stored.workload));
  std::optional<std::string> sizes_file;
  if (const auto found = stored.parameters.find(image_sizes_parameter().key);
      found != stored.parameters.end())
    sizes_file = to_text(found->second);
  const auto workload = std::make_shared<const Workload>(
      readers::workloads_for({stored.workload}, sizes_file).front());
  const auto refuse = [&](const std::string& setting) {
    throw UsageError(fmt::format("{} does not take the stored {}", in_quotes(stored.workload),
                                 in_quotes(setting)));
  };
  for (const auto& given : stored.parameters) {
    const auto takes_it = [&](const Parameter& known) {
      return known.key == given.first && known.accepts(given.second);
    };
    if (std::none_of(workload->parameters.begin(), workload->parameters.end(), takes_it))
      refuse(given.first + "=" + to_text(given.second));
  }
  const auto precision = parse_name<Precision>(stored.precision, "precision");
  if (!supports(*workload, precision)) refuse(stored.precision);
  if (std::min(stored.leak_bytes, stored.co_tenant_bytes) < 0 ||
      std::max(stored.leak_bytes, stored.co_tenant_bytes) > kLargestSize)
    refuse("leak or co-tenant");
  engine::Cell cell = engine::make_cell(
      {workload, stored.parameters, engine::AllocatorConfig::parse(stored.allocator), precision,
       parse_name<engine::WorkspaceKind>(stored.workspace, "workspace"), stored.leak_bytes,
       stored.co_tenant_bytes});
  cell.settings.own_headroom_percent = stored.own_headroom_percent;
  return cell;
}

}  // namespace oombench::app
