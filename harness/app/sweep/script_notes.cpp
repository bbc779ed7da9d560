#include "harness/app/sweep/script_notes.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/engine/diagnosis/growth.hpp"
#include "harness/pytorch/script_workload.hpp"

namespace oombench::app {
namespace {

/// The line that leaks most.
std::string leaking_line(const Recording& recording) {
  std::map<std::uint32_t, Bytes> by_site;
  for (const std::int64_t step : recording.order) {
    for (const RecordedEvent& event : recording.later_steps.at(step)) {
      if (event.kind == RecordedEvent::Kind::leak) by_site[event.site] += event.bytes;
    }
  }
  const auto by_bytes = [](const auto& a, const auto& b) { return a.second < b.second; };
  return printable(
      recording.sites.at(std::max_element(by_site.begin(), by_site.end(), by_bytes)->first));
}

std::string leak_note(engine::TrialSpec spec, std::int64_t steps) {
  spec.steps = steps;
  const TrialResult trial = engine::simulate(spec);
  const auto growth = trial.failure ? std::nullopt : engine::forecast_growth(spec, trial);
  const Bytes rate = growth ? growth->bytes_per_step
                            : trial.leaked_bytes / std::max<std::int64_t>(trial.steps_completed, 1);
  const auto death = growth ? growth->dies_at_step : std::optional(trial.steps_completed);
  return fmt::format(
      "This is a leak: memory grows by {} a step, most of it allocated at {}. At batch {} that "
      "kills the run {} step {}, unless the script lets go of it before then.",
      format_bytes(rate), leaking_line(*spec.job->recording), spec.batch,
      growth && growth->extrapolated ? "by about" : "at", with_commas(death.value_or(0)));
}

}  // namespace

Names script_notes(const pytorch::Execution& recorded, const engine::TrialSpec& spec,
                   bool is_virtual) {
  const Recording& recording = *spec.job->recording;
  const std::int64_t steps = recorded.result.steps_completed;
  const auto does = [&](const char* habit) { return recorded.habits.contains(habit); };
  Names notes;
  if (spec.job->options.extras.has_recorded_leak) notes.push_back(leak_note(spec, steps));
  notes.push_back(fmt::format(
      "The script was recorded for {} steps at batch {}. A larger input than those steps had may "
      "have been missed{}. -p {}=N records more.",
      steps, recording.batch,
      does("trains") && !does("validates") ? ", and they reached no validation pass" : "",
      pytorch::kExecutedStepsKey));
  if (spec.batch > recording.batch + recording.batch / 4)
    notes.emplace_back(
        "Its data or the card allowed no larger recording, so sizes were scaled up.");
  if (does("counts")) {
    notes.emplace_back(
        "Some of its shapes follow from values, such as the boxes that pass a threshold. Those "
        "counts are an untrained network's, and a trained one may need more memory.");
  }
  if (does("compiles") && is_virtual)
    notes.emplace_back("torch.compile was switched off, so this is the memory of eager PyTorch.");
  if (does("sets its allocator")) {
    notes.emplace_back(
        "The script or its environment sets PyTorch's allocator, and the simulated steps lack "
        "those settings. Give them too, as in --allocator pytorch,expandable_segments:True.");
  }
  return notes;
}

}  // namespace oombench::app
