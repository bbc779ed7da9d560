#include "harness/pytorch/script_trace.hpp"

#include <map>

#include "harness/documents/json.hpp"

namespace oombench::pytorch {
namespace {

using Kind = RecordedEvent::Kind;

RecordedConvolution convolution_from_json(const Json& json) {
  return {json.at("direction").get<Direction>(), json.at("type").get<DType>(), json.at("shapes"),
          json.at("window"), json.at("transposed")};
}

class RecordingBuilder {
 public:
  RecordingBuilder(const ScriptTrace& trace, const std::set<std::int64_t>& fixed_sizes)
      : trace_(trace), fixed_sizes_(fixed_sizes), slots_(trace.allocations.size()) {
    for (const auto& one : trace.allocations) {
      std::int64_t& longest = longest_life_[origin_of(one)];
      if (one.freed_in && one.step > 0) longest = std::max(longest, *one.freed_in - one.step);
    }
    std::map<std::pair<Origin, std::int64_t>, std::int64_t> made_in_step;
    for (const auto& one : trace.allocations) {
      places_.emplace_back(origin_of(one), made_in_step[{origin_of(one), one.step}]++);
      if (!is_kept(one) || one.step == 0) continue;
      keeping_steps_[origin_of(one)].insert(one.step);
      kept_sizes_.emplace(origin_of(one), one.bytes);
      kept_places_.insert(places_.back());
    }
  }

  Recording build() && {
    recording_.batch = trace_.batch;
    recording_.sites = trace_.sites;
    recording_.convolutions = trace_.convolutions;
    recording_.layout = trace_.layout;
    recording_.conv_search = trace_.conv_search;
    std::map<Recording::Events, std::int64_t> known;
    for (std::int64_t step = 0; step < std::ssize(trace_.steps); ++step) {
      Recording::Events events = events_of(step);
      if (step == 0) {
        const auto loaded = std::find_if(events.begin(), events.end(),
                                         [](const auto& one) { return one.phase != Phase::load; });
        recording_.load = {events.begin(), loaded};
        recording_.first_step = {loaded, events.end()};
        continue;
      }
      const auto [entry, is_new] = known.try_emplace(events, known.size());
      if (is_new) recording_.later_steps.push_back(std::move(events));
      recording_.order.push_back(entry->second);
    }
    for (const auto& [role, by_age] : carried_) {
      for (std::size_t age = by_age.size(); age-- > 1;)
        recording_.handovers.push_back({by_age[age - 1], by_age[age]});
    }
    return std::move(recording_);
  }

 private:
  /// A line, and whether it was running backward.
  using Origin = std::pair<std::uint32_t, bool>;
  /// The nth tensor that one line hands on in a step.
  using Role = std::pair<Origin, std::int64_t>;
  /// The nth tensor that one line makes in a step.
  using Place = std::pair<Origin, std::int64_t>;

  /// Other phases are not told apart: a line that makes the first step's input runs while the
  /// script is still loading, and later at the end of a step.
  static Origin origin_of(const ScriptTrace::Allocation& one) {
    return {one.site, one.phase == Phase::backward};
  }

  /// Near the end, a tensor may be there only because the step that frees it did not run.
  [[nodiscard]] bool is_kept(const ScriptTrace::Allocation& one) const {
    return !one.freed_in && one.step + longest_life_.at(origin_of(one)) < std::ssize(trace_.steps);
  }

  /// A tensor whose fate the last steps do not show fares as the one in its place did before.
  [[nodiscard]] bool is_leak(std::uint32_t allocation) const {
    const ScriptTrace::Allocation& one = trace_.allocations.at(allocation);
    const auto steps = keeping_steps_.find(origin_of(one));
    if (one.freed_in || steps == keeping_steps_.end() || steps->second.size() < 2) return false;
    return is_kept(one) ? kept_sizes_.contains({origin_of(one), one.bytes})
                        : kept_places_.contains(places_[allocation]);
  }

  Slot slot_at_age(const Role& role, std::int64_t age) {
    std::vector<Slot>& by_age = carried_[role];
    while (std::ssize(by_age) <= std::max<std::int64_t>(age, 1))
      by_age.push_back(recording_.slot_count++);
    return by_age[age];
  }

  Recording::Events events_of(std::int64_t step) {
    Recording::Events events;
    std::map<Origin, std::int64_t> handed_on;
    std::size_t temporaries = 0;
    for (const ScriptTrace::Event& event : trace_.steps[step]) {
      const ScriptTrace::Allocation& one = trace_.allocations.at(event.allocation);
      Slot& slot = slots_[event.allocation];
      if (event.kind == Kind::free) {
        const std::int64_t age = step - one.step;
        events.push_back({.kind = Kind::free,
                          .slot = age == 0 ? slot : slot_at_age(roles_.at(event.allocation), age),
                          .phase = events.empty() ? Phase::forward : events.back().phase});
        continue;
      }
      RecordedEvent& made = events.emplace_back(
          RecordedEvent{event.kind, 0, one.bytes, !fixed_sizes_.contains(one.bytes), one.site,
                        one.phase, event.convolution});
      if (event.kind == Kind::convolve) {
        made.grows = !fixed_sizes_.contains(map_bytes(trace_.convolutions.at(event.convolution)));
      } else if (is_leak(event.allocation)) {
        made.kind = Kind::leak;
      } else if (is_kept(one)) {
        made.slot = recording_.slot_count++;
      } else if (one.freed_in == step) {
        if (temporaries == temporary_slots_.size())
          temporary_slots_.push_back(recording_.slot_count++);
        made.slot = slot = temporary_slots_[temporaries++];
      } else {
        const Role role = {origin_of(one), handed_on[origin_of(one)]++};
        made.slot = slot_at_age(roles_[event.allocation] = role, 0);
      }
    }
    return events;
  }

  static std::int64_t map_bytes(const RecordedConvolution& convolution) {
    std::int64_t bytes = element_bytes(convolution.type);
    for (const std::int64_t extent : convolution.shapes.at(convolution.transposed ? 0 : 2))
      bytes *= extent;
    return bytes;
  }

  const ScriptTrace& trace_;
  const std::set<std::int64_t>& fixed_sizes_;
  std::map<Origin, std::int64_t> longest_life_;  ///< In steps, of what was seen to be freed.
  std::map<Origin, std::set<std::int64_t>> keeping_steps_;
  std::set<std::pair<Origin, std::int64_t>> kept_sizes_;
  std::vector<Place> places_;  ///< Of each allocation.
  std::set<Place> kept_places_;
  std::vector<Slot> slots_;
  std::vector<Slot> temporary_slots_;
  std::map<std::uint32_t, Role> roles_;
  std::map<Role, std::vector<Slot>> carried_;  ///< A slot for each age.
  Recording recording_;
};

}  // namespace

ScriptTrace trace_from_json(const Json& json, std::int64_t batch) {
  ScriptTrace trace{.batch = batch,
                    .sites = json.at("sites"),
                    .layout = json.at("channels_last") ? Layout::channels_last : Layout::nchw,
                    .conv_search = json.at("benchmark") ? WorkspacePolicy::benchmark
                                                        : WorkspacePolicy::first_that_fits};
  for (const Json& convolution : json.at("convolutions"))
    trace.convolutions.push_back(convolution_from_json(convolution));
  for (const Json& events : json.at("steps")) {
    const std::int64_t step = std::ssize(trace.steps);
    auto& own = trace.steps.emplace_back();
    for (const Json& event : events) {
      if (event.at(0) == "allocate") {
        own.push_back({Kind::allocate, static_cast<std::uint32_t>(trace.allocations.size())});
        trace.allocations.push_back({event.at(1), event.at(2), event.at(3).get<Phase>(), step});
      } else if (event[0] == "free") {
        own.push_back({Kind::free, event.at(1)});
        trace.allocations.at(own.back().allocation).freed_in = step;
      } else {
        own.push_back({Kind::convolve, event.at(1), event.at(2)});
      }
    }
  }
  return trace;
}

std::set<std::int64_t> common_sizes(const ScriptTrace& one, const ScriptTrace& other) {
  std::set<std::int64_t> of_one;
  for (const auto& allocation : one.allocations) of_one.insert(allocation.bytes);
  std::set<std::int64_t> common;
  for (const auto& allocation : other.allocations) {
    if (of_one.contains(allocation.bytes)) common.insert(allocation.bytes);
  }
  return common;
}

Recording recording_of(const ScriptTrace& trace, const std::set<std::int64_t>& fixed_sizes) {
  return RecordingBuilder(trace, fixed_sizes).build();
}

}  // namespace oombench::pytorch
