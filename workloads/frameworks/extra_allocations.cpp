#include "workloads/frameworks/extra_allocations.hpp"

#include <algorithm>

namespace oombench::inline workloads {
namespace {

/// An allocation that no operator uses. Its run is never carried out, and only names it.
Instruction labelled(Program& program, Instruction::Kind kind, std::int64_t bytes, Phase phase,
                     const char* label) {
  program.runs.push_back(
      {.node = {.phase = phase, .layer = static_cast<std::uint32_t>(program.layers.size())}});
  program.layers.emplace_back(label);
  return {.kind = kind,
          .slot = program.slot_count++,
          .bytes = program.sizes.intern(bytes),
          .run = static_cast<std::uint32_t>(program.runs.size() - 1)};
}

Section::iterator end_of_forward(const Program& program, Section& step) {
  return std::find_if(step.begin(), step.end(), [&](const Instruction& instruction) {
    return instruction.kind != Instruction::Kind::free &&
           program.runs[instruction.run].node.phase == Phase::backward;
  });
}

}  // namespace

void add_extra_allocations(Program& program, const JobOptions& options) {
  using Kind = Instruction::Kind;
  if (options.is_distributed() && options.nccl_reserve_bytes > 0) {
    program.load.push_back(labelled(program, Kind::allocate_raw, options.nccl_reserve_bytes,
                                    Phase::load, "nccl_reserve"));
  }

  const ExtraAllocations& extras = options.extras;
  const Phase phase = options.mode == Mode::train ? Phase::loss : Phase::forward;
  Section added;
  if (extras.outside_pool_bytes > 0) {
    added.push_back(
        labelled(program, Kind::allocate_raw, extras.outside_pool_bytes, phase, "outside_pool"));
    added.push_back({.kind = Kind::free_raw, .slot = added.back().slot});
  }
  if (extras.epoch_steps > 0 && extras.epoch_kept_bytes > 0) {
    program.epoch_steps = extras.epoch_steps;
    added.push_back(
        labelled(program, Kind::allocate_for_epoch, extras.epoch_kept_bytes, phase, "epoch_keep"));
  }
  if (extras.leak_bytes > 0) {
    added.push_back(labelled(program, Kind::allocate_for_ever, extras.leak_bytes, phase, "leak"));
  }
  const auto add_to = [&](Section& step) {
    step.insert(end_of_forward(program, step), added.begin(), added.end());
  };
  add_to(program.first_step);
  add_to(program.later_step);
  std::for_each(program.recorded_steps.begin(), program.recorded_steps.end(), add_to);
}

}  // namespace oombench::inline workloads
