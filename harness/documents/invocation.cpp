#include "harness/documents/invocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

namespace oombench::inline documents {

Names words_of(const Invocation& invocation, const std::filesystem::path& folder) {
  constexpr std::array kCommands = {"run", "trial", "probe", "selftest"};
  const bool is_benchmark = invocation.use == Invocation::Use::benchmark;
  Names words = {folder / (is_benchmark ? "oombench-bench" : "oombench")};
  if (!is_benchmark) words.emplace_back(kCommands.at(static_cast<std::size_t>(invocation.use)));
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  const auto add_number = [&](const char* option, const auto& value, const char* unit = "") {
    if (value) add(option, fmt::format("{}{}", *value, unit));
  };
  const CellSettings& cell = invocation.cell;
  const bool is_script = !cell.command.empty();
  for (const std::string& workload : is_script ? Names{} : invocation.workloads)
    add("-w", workload);
  add("-d", invocation.device);
  add_number("--batch", invocation.batch);
  add("--search", invocation.search);
  add("--steps", fmt::to_string(fmt::join(invocation.steps, ",")));
  add_number("--seed", invocation.seed);
  add_number("--headroom", invocation.headroom_percent, "%");
  add_number("--seeds", invocation.seeds);
  add_number("--risk", invocation.risk_percent, "%");
  add_number("--capacity", invocation.capacity_bytes);
  add("--compute", invocation.compute);
  for (const std::string& hazard : invocation.allowed) add("--allow", hazard);
  add("--addresses", invocation.addresses);
  add("--lasting-blocks", invocation.lasting_blocks);
  if (invocation.workspace_draw > 0)
    add("--workspace-draw", std::to_string(invocation.workspace_draw));
  add("--plant", invocation.planted);
  add_number("--timeout", invocation.timeout_seconds);
  add("--libs-from", invocation.libraries_from.value_or(""));

  add("--allocator", cell.allocator);
  add("--precision", is_script ? "" : cell.precision);
  add("--workspace", cell.workspace);
  if (cell.leak_bytes > 0) add("--leak", std::to_string(cell.leak_bytes));
  if (cell.co_tenant_bytes > 0) add("--co-tenant", std::to_string(cell.co_tenant_bytes));
  for (const auto& [key, value] : cell.parameters) add("-p", key + "=" + to_text(value));

  if (const auto& shard = invocation.shard)
    add("--shard", fmt::format("{}/{}", shard->index, shard->count));
  add_number("--time-limit", invocation.time_limit_seconds, "s");
  if (!is_benchmark) add("--out", invocation.result_file);
  if (is_benchmark && !invocation.result_file.empty())
    words.push_back("--benchmark_out=" + invocation.result_file);
  if (is_script) words.emplace_back("--");
  words.insert(words.end(), cell.command.begin(), cell.command.end());
  return words;
}

std::string command_of(const Invocation& invocation) {
  Names words = words_of(invocation);
  for (std::string& word : words) word = shell_word(word);
  return join(words, " ");
}

Invocation invocation_for(Invocation::Use use, const Provenance& run, const CellSettings& cell) {
  Invocation invocation{
      .use = use, .device = run.fact("device"), .workloads = {cell.workload}, .cell = cell};
  if (run.card.capped) invocation.capacity_bytes = run.card.usable_bytes;
  if (!run.ran_on_a_card()) invocation.addresses = run.card.addresses;
  return invocation;
}

}  // namespace oombench::inline documents
