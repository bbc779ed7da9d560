#include "harness/engine/trial/script.hpp"

namespace oombench::engine {
namespace {

using Kind = Instruction::Kind;

}  // namespace

Script::Script(const Routine& routine, const Section& section, const Use& use) {
  const auto has_first_choice = [&](const Run& run) {
    return use.first_choices != nullptr && run.convolution &&
           run.convolution->policy == WorkspacePolicy::first_that_fits;
  };
  const auto add = [&](const Instruction& instruction, Slot slot, SizeId bytes) {
    instructions.push_back(instruction);
    requests.push_back({slot, bytes});
  };
  for (const Instruction& instruction : section) {
    if (instruction.kind != Kind::run) {
      add(instruction, instruction.slot,
          instruction.kind == Kind::free ? PoolRequest::kFree : instruction.bytes);
    } else if (const Run& run = routine.runs[instruction.run]; has_first_choice(run)) {
      add(instruction, use.workspace_slot, use.first_choices->id_for(instruction.run));
      add({Kind::free}, use.workspace_slot, PoolRequest::kFree);
      has_first_choices = true;
    } else if (use.computed || borrows(run) || (use.on_card && is_training_batch_norm(run))) {
      add(instruction, 0, 0);
    }
  }

  ends_.resize(instructions.size());
  auto at = static_cast<std::uint32_t>(instructions.size());
  for (Ends next{at, at, at}; at-- > 0; ends_[at] = next) {
    const Instruction& instruction = instructions[at];
    if (instruction.kind == Kind::run && has_first_choice(routine.runs[instruction.run])) {
      const bool is_backward = routine.runs[instruction.run].node.phase == Phase::backward;
      (is_backward ? next.backward : next.forward) = at;
    } else if (instruction.kind != Kind::allocate && instruction.kind != Kind::free) {
      next.other = at;
    }
  }
}

}  // namespace oombench::engine
