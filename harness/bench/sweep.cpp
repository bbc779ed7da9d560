// What sweeps and long trials cost in time and host memory. Peak memory is that of the process, so
// run one at a time, with --benchmark_filter.

#include "harness/app/sweep/sweep.hpp"
#include "harness/cli/sweep_options.hpp"

#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include "harness/base/clock.hpp"
#include "harness/engine/search/settings.hpp"
#include "workloads/networks/catalogue.hpp"

namespace oombench::bench {
namespace {

void count_peak_memory(benchmark::State& state) {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_rss_mib"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

void preset(benchmark::State& state, const std::string& name, app::Extras extras) {
  const engine::Target target =
      gpu::open_target(gpu::simulated_card("rtx-3090"), static_cast<int>(state.range(0)));
  while (state.KeepRunning()) {
    const Stopwatch stopwatch;
    const std::vector<engine::Cell> cells = cli::CellOptions{}.parse();
    RunDocument document = app::begin_sweep(cells, target, cli::SweepOptions{name}.parse());
    const auto on_cell = [&](const CellResult& /*cell*/) {
      state.counters.emplace("first_row_seconds", stopwatch.seconds());
    };
    app::continue_sweep(document, cells, target, {.on_cell = on_cell}, extras);
  }
  count_peak_memory(state);
}

/// Run it from the root of the source, with a `python` on the PATH that has PyTorch.
void script(benchmark::State& state) {
  const engine::Target target = gpu::open_target(gpu::simulated_card("rtx-3090"), 2);
  const cli::CellOptions options{
      .command = {"python", "tests/data/scripts/train_torchvision.py", "--batch-size", "{batch}"}};
  while (state.KeepRunning()) {
    const std::vector<engine::Cell> cells = options.parse();
    RunDocument document = app::begin_sweep(cells, target, cli::SweepOptions{}.parse());
    app::continue_sweep(document, cells, target, {});
    if (document.cells.at(0).safe.empty()) return state.SkipWithError("the script did not run");
    state.counters["safe_batch"] = static_cast<double>(document.cells[0].safe.back().batch);
  }
}

void long_trial(benchmark::State& state, const cli::CellOptions& options) {
  engine::TrialSpec spec =
      gpu::open_target(gpu::simulated_card("rtx-3090"), 1).place(options.parse()[0].spec, 0);
  spec.steps = state.range(0);
  spec.keeps_history = true;
  while (state.KeepRunning()) {
    if (engine::simulate(spec).outcome != Outcome::ok)
      state.SkipWithError("the trial did not survive");
  }
  count_peak_memory(state);
}

BENCHMARK_CAPTURE(preset, no_remedies, "quick", {.studies = false})
    ->ArgName("jobs")
    ->Arg(2)
    ->Unit(benchmark::kSecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(preset, quick, "quick", {})
    ->ArgName("jobs")
    ->Arg(2)
    ->Arg(1)
    ->Unit(benchmark::kSecond)
    ->UseRealTime();
BENCHMARK_CAPTURE(preset, standard, "standard", {})
    ->ArgName("jobs")
    ->Arg(2)
    ->Unit(benchmark::kSecond)
    ->UseRealTime();
BENCHMARK(script)->Unit(benchmark::kSecond)->UseRealTime();
BENCHMARK_CAPTURE(long_trial, varying, {.workloads = {"mask-rcnn"}})
    ->Arg(10'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(long_trial, leaking, {.workloads = {"resnet50"}, .leak = "4"})
    ->Arg(10'000)
    ->Arg(1'000'000)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace oombench::bench
