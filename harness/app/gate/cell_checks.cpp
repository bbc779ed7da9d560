#include "harness/app/gate/cell_checks.hpp"

#include <fmt/core.h>

#include "harness/documents/cell_key.hpp"
#include "harness/documents/invocation.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/output/terminal/phrases.hpp"

namespace oombench::app {
namespace {

std::string origin_of(const RunDocument& run) {
  return run.card.test_double ? "from a test double" : name_of(run.source);
}

std::string failing_step_text(const Limit& limit, const CellResult& cell) {
  return with_commas(limit.failure.step) +
         (cell.is_measured_except_for(limit) ? " (simulated)" : "");
}

std::string sweep_command(const RunCell& of) {
  Invocation sweep = invocation_for(Invocation::Use::run, of.run, of.cell);
  sweep.steps = of.run.settings.steps;
  sweep.headroom_percent = headroom_of(of.run.settings, of.cell);
  sweep.seeds = of.run.settings.seeds;
  sweep.risk_percent = of.run.settings.risk_percent;
  sweep.batch = of.run.settings.batch;
  sweep.search = of.run.settings.search;
  return command_of(sweep);
}

std::string probe_command(const RunCell& of, std::int64_t batch) {
  Invocation trial = invocation_for(Invocation::Use::trial, of.run, of.cell);
  trial.batch = batch;
  trial.steps = {engine::short_probe(batch).steps};
  return command_of(trial);
}

/// The first release stored 0 where a shorter trial had shown that the batch holds for any length.
/// The peak is then that of the nearest shorter row with the same batch, or else unknown.
Bytes peak_of(const CellResult& cell, const SafeBatch& safe) {
  if (safe.peak_allocated_bytes > 0 || !safe.any_length) return safe.peak_allocated_bytes;
  const auto shorter =
      std::find_if(cell.safe.rbegin(), cell.safe.rend(), [&](const SafeBatch& row) {
        return row.steps < safe.steps && row.batch == safe.batch && row.peak_allocated_bytes > 0;
      });
  return shorter == cell.safe.rend() ? 0 : shorter->peak_allocated_bytes;
}

double percent_more(double now, double before) { return 100 * (now - before) / before; }

class CellCheck {
 public:
  CellCheck(const RunCell& baseline, const RunCell& current, const Tolerances& tolerances)
      : old_(baseline.cell),
        new_(current.cell),
        old_headroom_(headroom_of(baseline.run.settings, baseline.cell)),
        current_(current),
        tolerances_(tolerances),
        checked_{output::cell_label(old_)} {}

  Checked run() && {
    if (old_.definition != new_.definition)
      checked_.changes.emplace_back("the workload's definition changed");
    for (const auto& [name, version] : new_.versions) {
      if (const auto was = old_.versions.find(name);
          was != old_.versions.end() && was->second != version)
        checked_.changes.push_back(fmt::format("{}: {} -> {}", name, was->second, version));
    }
    if (are_settled()) {
      // Under --search, a larger value has a smaller max batch.
      if (new_.max_batch < old_.max_batch && current_.run.settings.search.empty()) {
        checked_.add(
            {FindingKind::max_batch,
             fmt::format("the max batch fell from {} to {}", *old_.max_batch, *new_.max_batch),
             probe_command(current_, *old_.max_batch)});
      }
      if (new_.is_refuted()) {
        checked_.add({FindingKind::safe_batch,
                      fmt::format("real PyTorch ran out of memory at its safe batch of {}",
                                  new_.verified->batch)});
      }
      for (const SafeBatch& before : old_.safe) check_length(before);
      check_speed();
    }
    return std::move(checked_);
  }

 private:
  bool are_settled() {
    const auto is_settled = [](const CellResult& cell) {
      return cell.outcome == Outcome::ok && !cell.safe.empty();
    };
    if (new_.outcome == Outcome::fault && old_.outcome != Outcome::fault) {
      checked_.add(
          {FindingKind::fault, "a fault is new: " + new_.message, sweep_command(current_)});
    } else if (!is_settled(new_) || !is_settled(old_)) {
      const CellResult& unsettled = is_settled(new_) ? old_ : new_;
      checked_.add(
          {FindingKind::incomplete,
           fmt::format("{} is not settled ({}): {}", is_settled(new_) ? "the baseline" : "it",
                       name_of(unsettled.outcome), unsettled.message)});
    } else if (old_.source != new_.source) {
      checked_.add(
          {FindingKind::not_comparable, fmt::format("the baseline is {}, and this cell is {}",
                                                    name_of(old_.source), name_of(new_.source))});
    } else if (const double now = headroom_of(current_.run.settings, new_); now < old_headroom_) {
      // The memory that is no longer held back could hide a regression.
      checked_.add({FindingKind::not_comparable,
                    fmt::format("its headroom was {}%, and is {}%", old_headroom_, now)});
    }
    return checked_.findings.empty();
  }

  void check_length(const SafeBatch& before) {
    const auto now = std::find_if(new_.safe.begin(), new_.safe.end(), [&](const SafeBatch& safe) {
      return safe.steps == before.steps;
    });
    const std::string length = with_commas(before.steps) + " steps";
    if (now == new_.safe.end())
      return checked_.add({FindingKind::missing, "it was not run for " + length});
    checked_.safe_batch = now->batch;
    const std::string failing_trial =
        now->limit ? now->limit->failure.reproduce : sweep_command(current_);
    if (now->workspace_fallbacks != before.workspace_fallbacks && &before == &old_.safe.back()) {
      checked_.changes.push_back(fmt::format("workspace fallbacks: {} -> {}",
                                             before.workspace_fallbacks, now->workspace_fallbacks));
    }
    if (now->batch < before.batch) {
      return checked_.add({FindingKind::safe_batch,
                           fmt::format("the safe batch for {} fell from {} to {}", length,
                                       before.batch, now->batch),
                           failing_trial});
    }
    if (now->value != before.value)
      return check_value(length, before.value.value_or(0), now->value.value_or(0));
    if (now->batch > before.batch) {
      checked_.changes.push_back(fmt::format("the safe batch for {} rose from {} to {}", length,
                                             before.batch, now->batch));
      return;
    }
    if (before.limit && now->limit && now->limit->failure.step < before.limit->failure.step) {
      checked_.add({FindingKind::earlier_failure,
                    fmt::format("over {}, batch {} now dies at step {}, not {}", length,
                                now->limit->batch, failing_step_text(*now->limit, new_),
                                failing_step_text(*before.limit, old_)),
                    failing_trial});
    }
    if (now->batch > 0) check_peak(length, now->batch, peak_of(old_, before), peak_of(new_, *now));
  }

  void check_value(const std::string& length, std::int64_t before, std::int64_t now) {
    const std::string change =
        fmt::format("the largest safe {} for {} {} from {} to {}", current_.run.settings.search,
                    length, now < before ? "fell" : "rose", before, now);
    if (now < before)
      return checked_.add({FindingKind::safe_batch, change, sweep_command(current_)});
    checked_.changes.push_back(change);
  }

  void check_peak(const std::string& length, std::int64_t batch, Bytes before, Bytes now) {
    if (before == 0 || now == 0) {
      return checked_.add(
          {FindingKind::incomplete, fmt::format("over {}, {} has no peak for batch {}", length,
                                                before == 0 ? "the baseline" : "it", batch)});
    }
    const double growth = percent_more(static_cast<double>(now), static_cast<double>(before));
    if (growth <= tolerances_.memory_percent) return;
    checked_.add({FindingKind::peak_memory,
                  fmt::format("over {}, the peak of batch {} grew by {:.1f}%, from {} to {}",
                              length, batch, growth, format_bytes(before), format_bytes(now)),
                  sweep_command(current_)});
  }

  void check_speed() {
    const double before = old_.timing.value_or(Timing{}).samples_per_second.value_or(0);
    if (old_.source != Source::measured || before <= 0) return;
    const auto now = new_.timing.value_or(Timing{}).samples_per_second;
    if (!now) return checked_.add({FindingKind::missing, "its speed was not measured"});
    if (const double loss = -percent_more(*now, before); loss > tolerances_.speed_percent) {
      checked_.add({FindingKind::speed,
                    fmt::format("samples a second fell by {:.1f}%, from {:.1f} to {:.1f}", loss,
                                before, *now),
                    sweep_command(current_)});
    }
  }

  const CellResult& old_;
  const CellResult& new_;
  double old_headroom_;
  const RunCell& current_;
  const Tolerances& tolerances_;
  Checked checked_;
};

}  // namespace

std::optional<std::string> incomparability(const RunDocument& baseline,
                                           const RunDocument& current) {
  if (origin_of(baseline) != origin_of(current))
    return fmt::format("the baseline is {}, and this result is {}", origin_of(baseline),
                       origin_of(current));
  if (baseline.card.model != current.card.model)
    return fmt::format("the baseline is of the model {}, and this result of {}",
                       baseline.card.model, current.card.model);
  const SweepSettings& before = baseline.settings;
  const SweepSettings& now = current.settings;
  if (before.headroom_percent != now.headroom_percent)
    return fmt::format("the headroom was {}%, and is {}%", before.headroom_percent,
                       now.headroom_percent);
  if (before.seeds != now.seeds || before.risk_percent != now.risk_percent)
    return "--seeds or --risk is not the baseline's";
  if (before.batch != now.batch || before.search != now.search)
    return "--batch or --search is not the baseline's";
  // On a real card the order is a finding of the probe, and earlier releases did not look for it.
  if (!current.ran_on_a_card() && baseline.card.addresses != current.card.addresses)
    return "--addresses is not the baseline's";
  return std::nullopt;
}

Checked check_card(const RunDocument& baseline, const RunDocument& current) {
  Checked checked{"usable memory"};
  for (const char* fact : {"driver", "cuda", "cudnn", "cuda_module_loading", "ecc", "mig",
                           "display", "held_by_others_bytes", "uuid", "oombench"}) {
    if (baseline.fact(fact) != current.fact(fact))
      checked.changes.push_back(
          fmt::format("{}: {} -> {}", fact, baseline.fact(fact), current.fact(fact)));
  }
  const Bytes lost = baseline.card.usable_bytes - current.card.usable_bytes;
  const std::string change = fmt::format(
      "{} by {}, from {} to {}", lost > 0 ? "fell" : "rose", format_bytes(std::abs(lost)),
      format_bytes(baseline.card.usable_bytes), format_bytes(current.card.usable_bytes));
  if (lost <= (current.ran_on_a_card() ? kUsableBytesNoise : 0)) {
    if (lost != 0) checked.changes.push_back("usable bytes " + change);
    return checked;
  }
  std::string reason = "the card's total is less";
  if (current.card.context_bytes - baseline.card.context_bytes > lost / 2)
    reason = "the driver, its libraries or other processes keep more";
  if (current.card.capped) reason = "it is capped, or others are using it";
  const Invocation probe{.use = Invocation::Use::probe, .device = current.fact("device")};
  checked.add({FindingKind::usable_memory, "usable bytes " + change + ": " + reason,
               current.ran_on_a_card() ? command_of(probe) : ""});
  return checked;
}

Checked check_cell(const RunCell& baseline, const RunCell& current, const Tolerances& tolerances) {
  return CellCheck(baseline, current, tolerances).run();
}

Names figures_before_and_after(const CellResult& before, const CellResult& after) {
  Names lines = CellKey(before).differences_to(CellKey(after));
  if (before.max_batch && after.max_batch)
    lines.push_back(fmt::format("max batch: {} -> {}", *before.max_batch, *after.max_batch));
  for (const SafeBatch& was : before.safe) {
    for (const SafeBatch& is : after.safe) {
      if (is.steps == was.steps)
        lines.push_back(fmt::format("safe batch for {} steps: {} -> {}", with_commas(is.steps),
                                    was.batch, is.batch));
    }
  }
  return lines;
}

}  // namespace oombench::app
