#include "harness/app/sweep/sweep.hpp"

#include <algorithm>
#include <mutex>

#include "harness/app/sweep/script_sweep.hpp"
#include "harness/app/sweep/shards.hpp"
#include "harness/base/clock.hpp"
#include "harness/base/parallel.hpp"

namespace oombench::app {

RunDocument begin_sweep(const std::vector<engine::Cell>& cells, const engine::Target& target,
                        const SweepSettings& settings, Shard shard) {
  RunDocument document{target.provenance, settings, {}, {utc_now()}, {}, shard};
  std::vector<CellResult> all;
  for (std::int64_t i = 0; i < std::ssize(cells); ++i) {
    CellResult cell = engine::blank_result(target.adopt(cells[i]));
    cell.outcome = Outcome::timeout;
    cell.message = "it was not run to its end";
    all.push_back(cell);
    if (i % shard.count != shard.index) continue;
    document.missing.push_back(missing_name(cell));
    document.cells.push_back(std::move(cell));
  }
  document.plan = plan_digest(all, target.place({}, 0).compute);
  return document;
}

void continue_sweep(RunDocument& document, const std::vector<engine::Cell>& cells,
                    const engine::Target& target, const SweepObserver& observer, Extras extras) {
  std::vector<engine::Cell> left;
  std::vector<CellResult*> results;
  for (std::int64_t i = 0; i < std::ssize(document.cells); ++i) {
    if (document.cells[i].outcome == Outcome::ok) continue;
    left.push_back(target.adopt(cells.at(document.shard.index + i * document.shard.count)));
    results.push_back(&document.cells[i]);
  }

  const Stopwatch stopwatch;
  const double earlier_seconds = document.timing.seconds;
  engine::SimulatedRunner beside_card(target.jobs);
  beside_card.stop_when(observer.should_stop);
  target.runner->stop_when(observer.should_stop);
  SweepProgress progress(left, target, document.settings, extras, observer);
  std::mutex updating;
  parallel_for(left.size(), target.runner->concurrency(), [&](std::size_t i) {
    try {
      CellResult result =
          left[i].request.workload->script
              ? sweep_script(left[i], target, document.settings, extras)
              : sweep_cell(left[i], target, target.real ? beside_card : *target.runner,
                           document.settings, extras,
                           [&](std::int64_t steps) { progress.add_steps(i, steps); });
      const std::scoped_lock lock(updating);
      *results[i] = std::move(result);
      std::erase(document.missing, missing_name(*results[i]));
      document.timing.seconds = earlier_seconds + stopwatch.seconds();
      progress.finish(i, *results[i]);
    } catch (const engine::Stopped&) {
      // It stays missing.
    }
  });
  target.runner->stop_when({});
  document.timing.seconds = earlier_seconds + stopwatch.seconds();
}

RunDocument run_sweep(const std::vector<engine::Cell>& cells, const engine::Target& target,
                      const SweepSettings& settings) {
  RunDocument document = begin_sweep(cells, target, settings);
  continue_sweep(document, cells, target);
  return document;
}

}  // namespace oombench::app
