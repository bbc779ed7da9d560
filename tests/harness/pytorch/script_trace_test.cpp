#include "harness/pytorch/script_trace.hpp"

#include <gtest/gtest.h>

namespace oombench::pytorch {
namespace {

/// One line makes images, which are kept, and labels, which are freed `label_life` steps later.
ScriptTrace trace_of_kept_images(std::int64_t steps, std::int64_t label_life) {
  using Kind = RecordedEvent::Kind;
  ScriptTrace trace{.batch = 1, .sites = {"train.py:6"}};
  for (std::int64_t step = 0; step < steps; ++step) {
    auto& events = trace.steps.emplace_back();
    for (const std::int64_t bytes : {1000 + step, std::int64_t{8}}) {
      events.push_back({Kind::allocate, static_cast<std::uint32_t>(trace.allocations.size())});
      trace.allocations.push_back({bytes, 0, Phase::forward, step});
    }
    if (step < label_life) continue;
    events.push_back({Kind::free, static_cast<std::uint32_t>(2 * (step - label_life) + 1)});
    trace.allocations.at(events.back().allocation).freed_in = step;
  }
  return trace;
}

TEST(ScriptTrace, TheLastStepsLeakAsTheOthersDid) {
  for (const std::int64_t label_life : {0, 1, 3}) {
    const Recording recording = recording_of(trace_of_kept_images(12, label_life), {});
    ASSERT_EQ(recording.order.size(), 11);
    for (std::int64_t step = 1; step < 12; ++step) {
      std::int64_t leaked_bytes = 0;
      for (const RecordedEvent& event : recording.later_steps.at(recording.order[step - 1])) {
        if (event.kind == RecordedEvent::Kind::leak) leaked_bytes += event.bytes;
      }
      EXPECT_EQ(leaked_bytes, 1000 + step) << label_life;
    }
  }
}

}  // namespace
}  // namespace oombench::pytorch
