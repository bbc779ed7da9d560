// How far `--workspace estimate` is from cuDNN's first choice, over the catalogue's convolutions.
// Prints the table of docs/accuracy.md. Given results of the catalogue's defaults, it tries their
// safe batches with cuDNN's own sizes instead. Needs the worker, and no GPU.

#include <fmt/core.h>

#include <iostream>
#include <unordered_set>

#include "harness/cli/cell_options.hpp"
#include "harness/documents/reading.hpp"
#include "harness/engine/search/cell.hpp"
#include "harness/engine/trial/trial.hpp"
#include "harness/engine/workspace/estimate.hpp"
#include "harness/gpu/host/planner.hpp"
#include "workloads/networks/catalogue.hpp"

namespace oombench::bench {
namespace {

using Problems = std::unordered_set<engine::ConvolutionProblem, engine::ProblemHash>;

Problems problems_in(const std::string& precision, const std::string& layout) {
  constexpr std::int64_t kBatch = 12;  // Not one that the estimate was fitted at.
  Problems problems;
  for (const engine::Cell& cell : cli::CellOptions{
           .workloads = {"resnet50", "mask-rcnn", "v2b"},
          .parameters = {"layout=" + layout},
          .precisions = {precision}}.parse()) {
    const Program program = compile(*cell.spec.job, kBatch);
    std::vector<std::int64_t> sizes;
    program.sizes.evaluate(0, 0, sizes);
    for (const Run& run : program.runs) {
      if (run.convolution) problems.insert(engine::problem_of(program, run, sizes));
    }
  }
  return problems;
}

/// The shares of problems whose estimate is short, and over, by more than a tenth of their
/// operands.
std::string error_on(const engine::CardProfile& card, const Problems& problems) {
  const auto real = gpu::planned_workspace(card);
  engine::EstimatedWorkspace estimate(card.compute_capability);
  std::size_t too_small = 0;
  std::size_t too_large = 0;
  for (const engine::ConvolutionProblem& problem : problems) {
    const Bytes tenth =
        (problem.bytes_of(problem.x) + problem.bytes_of(problem.w) + problem.bytes_of(problem.y)) /
        10;
    const Bytes error = estimate.candidates(problem)[0] - real->candidates(problem)[0];
    too_small += error < -tenth ? 1 : 0;
    too_large += error > tenth ? 1 : 0;
  }
  return fmt::format("{}% / {}%", 100 * too_small / problems.size(),
                     100 * too_large / problems.size());
}

void print_table() {
  std::cout << "| Card | fp32 | fp32, channels last | amp | amp, channels last "
               "|\n|---|---|---|---|---|\n";
  for (const char* name :
       {"t4", "a100-80gb", "rtx-3090", "rtx-4090", "h100-80gb", "b200", "rtx-5090"}) {
    std::cout << "| `" << name << "` |";
    for (const char* precision : {"fp32", "amp"}) {
      for (const char* layout : {"nchw", "channels_last"}) {
        std::cout << ' ' << error_on(engine::find_card(name), problems_in(precision, layout))
                  << " |";
      }
    }
    std::cout << '\n';
  }
}

/// The least percentage of the card that kills the trial when it is taken, if 4% or less does.
std::optional<int> percent_that_kills(engine::TrialSpec spec) {
  const auto workspace = gpu::planned_workspace(spec.device.card);
  for (int percent = 0; percent <= 4; ++percent) {
    for (const auto order : {engine::AddressOrder::descending, engine::AddressOrder::ascending,
                             engine::AddressOrder::reusing}) {
      spec.device.headroom_percent = percent;
      spec.device.addresses = order;
      if (engine::simulate(spec, *workspace).failure) return percent;
    }
  }
  return std::nullopt;
}

bool safe_batches_survive(const std::vector<std::string>& paths) {
  constexpr std::int64_t kUnusedSeed = 500'000;
  int tried = 0;
  int died = 0;
  for (const auto& [file, run] : read_runs(paths, Histories::may_skip)) {
    for (const CellResult& cell : run.cells) {
      if (cell.safe.empty() || cell.safe.front().batch == 0) continue;
      engine::TrialSpec spec =
          cli::CellOptions{.workloads = {cell.workload}, .precisions = {cell.precision}}
              .parse()
              .front()
              .spec;
      spec.device.card = engine::find_card(run.card.name);
      spec.batch = cell.safe.front().batch;
      spec.seed = kUnusedSeed;
      spec.steps = std::min<std::int64_t>(cell.safe.front().steps, 30);
      ++tried;
      if (const auto percent = percent_that_kills(spec)) {
        ++died;
        std::cout << fmt::format("{}: {} at batch {} dies with {}% taken", file.string(),
                                 cell.workload, spec.batch, *percent)
                  << std::endl;
      }
    }
  }
  std::cout << fmt::format("{} of {} safe batches died.\n", died, tried);
  return died == 0;
}

}  // namespace
}  // namespace oombench::bench

int main(int argc, char** argv) {
  try {
    if (argc > 1) return oombench::bench::safe_batches_survive({argv + 1, argv + argc}) ? 0 : 1;
    oombench::bench::print_table();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 3;
  }
}
