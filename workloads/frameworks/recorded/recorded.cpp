#include "workloads/frameworks/recorded/recorded.hpp"

#include <map>

namespace oombench::inline workloads {
namespace {

using EventKind = RecordedEvent::Kind;

class RecordingWriter {
 public:
  RecordingWriter(const Job& job, std::int64_t batch, Program& program)
      : job_(job), recording_(*job.recording), batch_(batch), program_(program) {}

  Section section_of(const Recording::Events& events) {
    using Kind = Instruction::Kind;
    Section section;
    for (const RecordedEvent& event : events) {
      if (event.kind == EventKind::free) {
        section.push_back({Kind::free, event.slot});
      } else if (event.kind == EventKind::convolve) {
        section.push_back({.run = run_for(event)});
      } else if (event.kind == EventKind::allocate || job_.options.extras.has_recorded_leak) {
        section.push_back({event.kind == EventKind::leak ? Kind::allocate_for_ever : Kind::allocate,
                           event.slot, scaled(event.bytes, event.grows), run_for(event)});
      }
    }
    return section;
  }

 private:
  SizeId scaled(std::int64_t size, bool grows) {
    return program_.sizes.intern(grows ? ceil_divide(Dim(size) * batch_, recording_.batch) : size);
  }

  /// The run of an allocation is never carried out, and only names it.
  std::uint32_t run_for(RecordedEvent event) {
    const bool convolves = event.kind == EventKind::convolve;
    if (!convolves) event = {.site = event.site, .phase = event.phase};
    const auto [entry, is_new] = runs_.try_emplace(event, program_.runs.size());
    if (!is_new) return entry->second;
    Run& run = program_.runs.emplace_back(Run{{.phase = event.phase, .layer = event.site}});
    if (!convolves) return entry->second;

    const RecordedConvolution& recorded = recording_.convolutions.at(event.convolution);
    const auto x = static_cast<TensorId>(program_.buffers.size());
    for (std::size_t operand = 0; operand < recorded.shapes.size(); ++operand) {
      Buffer& buffer = program_.buffers.emplace_back(Buffer{.type = recorded.type});
      for (const std::int64_t extent : recorded.shapes.at(operand))
        buffer.shape.push_back(scaled(extent, event.grows && operand != 1 && buffer.shape.empty()));
    }
    const auto& [stride, padding, dilation] = recorded.stride_padding_dilation;
    run.node.op = Op::convolution;
    run.node.attributes.window = {.stride = stride,
                                  .padding = padding,
                                  .dilation = dilation,
                                  .transposed = recorded.transposed};
    run.convolution = {recorded.direction, x, x + 1, x + 2, recording_.conv_search};
    return entry->second;
  }

  const Job& job_;
  const Recording& recording_;
  std::int64_t batch_;
  Program& program_;
  std::map<RecordedEvent, std::uint32_t> runs_;
};

}  // namespace

Job recorded_job(std::shared_ptr<const Recording> recording) {
  Job job{.framework = Framework::recorded,
          .options = {.layout = recording->layout, .conv_search = recording->conv_search}};
  Distribution steps{
      .columns = {"recorded_step"}, .rows = {}, .held_for_steps = 1, .is_users = true};
  for (const Recording::Events& events : recording->later_steps) {
    const std::int64_t number = std::ssize(steps.rows);
    steps.rows.push_back(
        {{number}, std::count(recording->order.begin(), recording->order.end(), number)});
    job.options.extras.has_recorded_leak |=
        std::any_of(events.begin(), events.end(),
                    [](const auto& event) { return event.kind == EventKind::leak; });
  }
  steps.opening = {0};  // The first step is always itself.
  steps.opening.insert(steps.opening.end(), recording->order.begin(), recording->order.end());
  if (steps.rows.size() > 1) job.inputs.draw(std::move(steps));
  job.recording = std::move(recording);
  return job;
}

Program compile_recorded(const Job& job, std::int64_t batch) {
  const Recording& recording = *job.recording;
  Program program{
      {.sizes = {job.inputs, 1}, .layers = recording.sites, .layout = recording.layout}};
  program.slot_count = recording.slot_count;
  program.handovers = recording.handovers;
  RecordingWriter writer(job, batch, program);
  program.load = writer.section_of(recording.load);
  program.first_step = writer.section_of(recording.first_step);
  if (recording.later_steps.size() == 1)
    program.later_step = writer.section_of(recording.later_steps[0]);
  if (recording.later_steps.size() <= 1) return program;
  program.sizes.intern(Dim::make(Dim::Kind::drawn, 0, 0));
  for (const auto& events : recording.later_steps)
    program.recorded_steps.push_back(writer.section_of(events));
  return program;
}

}  // namespace oombench::inline workloads
