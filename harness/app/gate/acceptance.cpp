#include "harness/app/gate/acceptance.hpp"

#include <fmt/core.h>

#include <set>

#include "harness/app/sweep/cells.hpp"
#include "harness/app/sweep/result_file.hpp"
#include "harness/app/sweep/selftest.hpp"
#include "harness/app/sweep/single_trial.hpp"
#include "harness/app/sweep/sweep.hpp"
#include "harness/base/files.hpp"
#include "harness/documents/invocation.hpp"
#include "harness/engine/search/settings.hpp"
#include "harness/output/terminal/phrases.hpp"

namespace oombench::app {
namespace {

Finding finding_for(Outcome outcome, const std::string& message) {
  const bool says_nothing = outcome == Outcome::unsupported || outcome == Outcome::timeout;
  return {says_nothing ? Finding::Kind::incomplete : Finding::Kind::fault, message};
}

Checked self_test(const engine::Cell& cell, const engine::Target& target) {
  Checked checked{.subject = "selftest", .is_own_test = true};
  for (const Check& check : run_selftest({cell}, target).checks) {
    if (check.verdict == Verdict::fail)
      checked.add({Finding::Kind::fault, check.name + ": " + check.detail,
                   command_of({Invocation::Use::selftest, target.device()})});
    if (check.verdict == Verdict::skipped || check.verdict == Verdict::disagreed)
      checked.changes.push_back(name_of(check.verdict) + " " + check.name + ": " + check.detail);
  }
  return checked;
}

Checked settled_cells(const RunDocument& sweep, bool was_given_a_cap) {
  Checked checked{.subject = "sweep", .is_own_test = true};
  for (const CellResult& cell : sweep.cells) {
    if (cell.outcome != Outcome::ok)
      checked.add(finding_for(cell.outcome, output::cell_label(cell) + ": " + cell.message));
  }
  if (sweep.card.capped && !was_given_a_cap)
    checked.add(
        {Finding::Kind::incomplete, "it is capped or shared, so not all of its memory was tested"});
  return checked;
}

Checked burn_in(const engine::Cell& cell, const CellResult& swept, double seconds,
                engine::Target& target) {
  Checked checked{.subject = "burn-in", .is_own_test = true};
  if (swept.safe.empty() || swept.safe.back().batch == 0) {
    checked.add({Finding::Kind::incomplete,
                 "no batch of " + output::cell_label(swept) + " is known to be safe"});
    return checked;
  }
  target.real->compute = engine::Compute::all;
  const TrialDocument trial = run_single_trial(cell,
                                               {.batch = swept.safe.back().batch,
                                                .steps = engine::kMostSteps,
                                                .duration_seconds = seconds,
                                                .tries_remedies = false},
                                               target);
  if (trial.burn_in)
    checked.changes.push_back(output::burn_in_summary(*trial.burn_in, trial.source));
  if (trial.outcome != Outcome::ok)
    checked.add(finding_for(
        trial.outcome, trial.failure ? "it ran out of memory " +
                                           output::where_it_failed(*trial.failure, trial.message)
                                     : trial.message));
  return checked;
}

/// Which of two cards was swept first does not matter.
ComparedCard compare_cards(RunDocument good, const RunDocument& own, const Tolerances& tolerances) {
  good.timing.started_at = own.timing.started_at;
  return compare({good}, {own}, tolerances).cards.front();
}

std::vector<Checked> against_siblings(const Examination& own, const std::vector<Examination>& cards,
                                      const Tolerances& tolerances) {
  std::vector<ComparedCard> verdicts;
  for (const Examination& other : cards) {
    if (&other == &own || !other.sweep || other.sweep->card.model != own.sweep->card.model)
      continue;
    const auto is_settled = [](const CellResult& cell) { return cell.outcome == Outcome::ok; };
    if (!std::all_of(other.sweep->cells.begin(), other.sweep->cells.end(), is_settled)) continue;
    verdicts.push_back(compare_cards(*other.sweep, *own.sweep, tolerances));
  }
  if (verdicts.empty()) return {};
  std::stable_sort(verdicts.begin(), verdicts.end(),
                   [](const auto& a, const auto& b) { return a.verdict < b.verdict; });
  return verdicts[verdicts.size() / 2].checks;
}

/// Where most cards fall short, each passes beside its siblings; the spread still shows it.
Checked check_host(const std::vector<Examination>& cards,
                   std::optional<std::int64_t> expected_count) {
  Checked host{"its cards"};
  if (expected_count && *expected_count != std::ssize(cards)) {
    host.add({Finding::Kind::fault,
              fmt::format("the count of visible GPUs is {}, and not the {} expected", cards.size(),
                          *expected_count)});
  }
  std::map<std::string, std::set<Bytes>> usable_by_model;
  for (const Examination& card : cards) {
    if (card.sweep && !card.sweep->card.capped)
      usable_by_model[card.sweep->card.model].insert(card.sweep->card.usable_bytes);
  }
  for (const auto& [model, usable] : usable_by_model) {
    if (*usable.rbegin() - *usable.begin() <= kUsableBytesNoise) continue;
    host.add({Finding::Kind::usable_memory,
              fmt::format("those of the model {} have from {} to {} usable", model,
                          format_bytes(*usable.begin()), format_bytes(*usable.rbegin()))});
  }
  return host;
}

Examination examine(const gpu::DeviceRequest& device, const AcceptRequest& request, int jobs) {
  Examination result{{device.name, Source::measured}};
  std::vector<Checked>& checks = result.card.checks;
  try {
    engine::Target target = gpu::open_target(device, jobs);
    result.card.card +=
        fmt::format(" {} {}", target.provenance.card.model, target.provenance.fact("uuid"));
    result.card.source = target.provenance.source;
    const std::vector<engine::Cell>& cells = request.cells;
    checks.push_back(self_test(cells.front(), target));
    result.sweep = run_sweep(cells, target, request.settings);
    checks.push_back(settled_cells(*result.sweep, device.capacity_bytes.has_value()));
    checks.push_back(
        burn_in(cells.front(), result.sweep->cells.front(), request.burn_in_seconds, target));
  } catch (const Inconclusive& error) {
    checks.emplace_back(Checked{"the card"}).add({Finding::Kind::incomplete, error.what()});
  } catch (const Fault& error) {
    checks.emplace_back(Checked{"the card"}).add({Finding::Kind::fault, error.what()});
  }
  return result;
}

ResultFile sweep_file(const AcceptRequest& request, std::size_t card) {
  namespace fs = std::filesystem;
  const std::string& folder = request.sweeps_folder.value();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const fs::path like = request.like ? fs::canonical(request.like->file, ignored) : "";
  if (like.filename().string().starts_with("card-") &&
      fs::equivalent(like.parent_path(), folder, ignored))
    throw UsageError(
        "--sweeps: a sweep could replace the result that --like names; choose another folder");
  return ResultFile(fmt::format("{}/card-{}.json", folder, card), "--sweeps");
}

}  // namespace

ExitStatus accept_cards(AcceptRequest request,
                        const std::function<void(const std::string&)>& on_line,
                        const std::function<void(const ComparisonDocument&)>& on_result) {
  std::optional<RunDocument> like;
  if (request.like) {
    like = request.like->document;
    request.settings = like->settings;
    for (const CellResult& cell : like->cells) request.cells.push_back(cell_of(cell));
    if (request.cells.empty()) throw UsageError("--like: that result has no cells");
  }
  std::vector<ResultFile> files;
  if (request.sweeps_folder) files.push_back(sweep_file(request, 0));
  const std::vector<gpu::DeviceRequest> devices = gpu::each_device(request.device);
  const int count = static_cast<int>(devices.size());
  if (count == 0) throw Inconclusive("no GPU is visible");
  while (request.sweeps_folder && files.size() < devices.size())
    files.push_back(sweep_file(request, files.size()));
  on_line(fmt::format("Each card gets a selftest, a sweep, and a burn-in of {}.",
                      format_duration(request.burn_in_seconds)));
  if (request.expected_cards.value_or(count) != count)
    on_line(fmt::format("This host will fail: {} GPUs were expected.", *request.expected_cards));

  std::vector<Examination> cards(devices.size());
  parallel_for(devices.size(), count, [&](std::size_t i) {
    cards[i] = examine(devices[i], request, std::max(1, available_cores() / count));
  });
  const ComparisonDocument document =
      judge(cards, like, request.expected_cards, request.tolerances);
  std::vector<std::function<void()>> writes = {[&] { on_result(document); }};
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (cards[i].sweep)
      writes.emplace_back([&, i] { files[i].save(to_json_text(*cards[i].sweep)); });
  }
  write_each(writes);
  return exit_status_of(document.verdict);
}

ComparisonDocument judge(std::vector<Examination> cards, const std::optional<RunDocument>& like,
                         std::optional<std::int64_t> expected_count, const Tolerances& tolerances) {
  ComparisonDocument document{.timing = {utc_now()}};
  for (Examination& own : cards) {
    std::vector<Checked>& checks = own.card.checks;
    if (own.sweep) {
      const auto held = like ? compare_cards(*like, *own.sweep, tolerances).checks
                             : against_siblings(own, cards, tolerances);
      constexpr const char* kAlone =
          "it is the only card of its model and no --like was given, so it was compared with "
          "nothing";
      if (held.empty() && cards.size() == 1) checks.front().changes.emplace_back(kAlone);
      if (held.empty() && cards.size() > 1)
        checks.emplace_back(Checked{"siblings"}).add({Finding::Kind::incomplete, kAlone});
      checks.insert(checks.end(), held.begin(), held.end());
    }
    document.cards.push_back(own.card);
  }
  const Checked host = check_host(cards, expected_count);
  if (!host.findings.empty())
    document.cards.push_back({"this host", document.cards.front().source, host.verdict, {host}});
  sum_up(document);
  return document;
}

}  // namespace oombench::app
