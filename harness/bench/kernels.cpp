// The launches of a training step on a card, and the longest loop of any one thread in each kernel.
// Prints the table of docs/architecture.md. Needs no GPU, and times nothing.

#include <fmt/core.h>

#include <iostream>

#include "harness/cli/cell_options.hpp"
#include "harness/engine/search/cell.hpp"
#include "harness/gpu/kernels/census.hpp"
#include "workloads/networks/catalogue.hpp"

int main() {
  using namespace oombench;
  struct Column {
    const char* workload;
    const char* precision;
    std::int64_t batch;
  };
  const std::vector<Column> columns = {{"resnet50", "fp32", 900}, {"vgg16", "amp", 1500},
                                       {"mask-rcnn", "fp32", 62}, {"v2b", "amp", 100},
                                       {"vit-b-16", "fp32", 600}, {"minkunet", "fp32", 28}};
  std::map<std::string, std::vector<std::string>> rows;
  std::string heading = "| Kernel |";
  std::string rule = "|---|";
  std::string totals = "| All |";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto& [workload, precision, batch] = columns[i];
    const engine::Cell cell =
        cli::CellOptions{.workloads = {workload}, .precisions = {precision}}.parse()[0];
    std::int64_t launches = 0;
    for (const auto& [name, use] : gpu::kernels_of_step(compile(*cell.spec.job, batch), 0, 1)) {
      rows.try_emplace(name, columns.size()).first->second[i] =
          with_commas(use.launches) +
          (use.longest_loop > 0 ? " / " + with_commas(use.longest_loop) : "");
      launches += use.launches;
    }
    heading += fmt::format(" `{}`, {}, batch {} |", workload, precision, with_commas(batch));
    rule += "---|";
    totals += " " + with_commas(launches) + " |";
  }
  std::cout << heading << '\n' << rule << '\n';
  for (const auto& [name, cells] : rows)
    std::cout << "| `" << name << "` | " << join(cells, " | ") << " |\n";
  std::cout << totals << '\n';
}
