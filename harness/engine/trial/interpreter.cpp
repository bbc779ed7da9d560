#include "harness/engine/trial/interpreter.hpp"

#include <algorithm>
#include <utility>

#include "harness/engine/workspace/owned.hpp"

namespace oombench::engine {
namespace {

using Kind = Instruction::Kind;

}  // namespace

Interpreter::Interpreter(const Program& program, const Machine& machine, std::int64_t seed)
    : program_(program),
      allocator_(machine.allocator),
      raw_(machine.device),
      machine_(machine),
      executor_(machine.executor),
      convolutions_(machine),
      batch_norms_(machine.allocator),
      seed_(static_cast<std::uint64_t>(seed)),
      training_{&program},
      validation_{program.validation ? &*program.validation : nullptr},
      slots_(program.slot_count + 1) {
  if (executor_ != nullptr || machine.site_observer) return;
  for (Frame* frame : {&training_, &validation_}) {
    if (frame->routine != nullptr && frame->routine->sizes.varies())
      frame->first_choices.emplace(*frame->routine);
  }
}

std::optional<Failure> Interpreter::load(bool compute) {
  auto failed = execute(training_, program_.load, kLoading, compute);
  if (failed || !program_.validation) return failed;
  return execute(validation_, program_.validation->load, kLoading, compute);
}

std::optional<Failure> Interpreter::step(std::int64_t number, bool compute) {
  step_ = number;
  const auto& validation = program_.validation;
  if (number == 0 && validation && validation->also_at_start) {
    if (auto failed = validate(*validation, compute)) return failed;
  }
  if (!program_.resize.empty() && number % program_.resize_every == 0) {
    if (auto failed = execute(training_, program_.resize, number, compute)) return failed;
  }
  if (compute) executor_->begin_step(number);
  if (auto failed = execute(training_, program_.section_of(number, seed_), number, compute))
    return failed;
  hand_over();
  if (compute) executor_->end_step(number);

  if (validation && validation->ends(number)) {
    if (auto failed = validate(*validation, compute)) return failed;
  }
  if ((number + 1) % program_.epoch_steps == 0) {
    free_all(kept_for_epoch_);
    epoch_kept_bytes_ = 0;
  }
  return std::nullopt;
}

std::optional<Failure> Interpreter::validate(const Validation& validation, bool compute) {
  std::vector<Allocation> last_results;
  for (std::int64_t pass = 0; pass < validation.passes; ++pass) {
    if (auto failed =
            execute(validation_, validation.pass, validation.draw_of(step_, pass), compute))
      return failed;
    free_all(last_results);
    for (const Slot slot : validation.results)
      last_results.push_back(std::exchange(slots_[slot], {}));
  }
  free_all(last_results);
  return std::nullopt;
}

void Interpreter::free_all(std::vector<Allocation>& allocations) {
  for (Allocation& allocation : allocations) allocator_.vacate(allocation);
  allocations.clear();
}

std::optional<Failure> Interpreter::restore_state() {
  std::vector<bool> freed(program_.slot_count);
  Section& lasting = restoring_;
  for (auto it = program_.first_step.rbegin(); it != program_.first_step.rend(); ++it) {
    if (it->kind == Kind::free) freed[it->slot] = true;
    if (it->kind == Kind::free || (it->kind == Kind::allocate && !freed[it->slot]))
      lasting.push_back(*it);
  }
  std::reverse(lasting.begin(), lasting.end());
  auto failed = execute(training_, lasting, 0, false);
  hand_over();
  return failed;
}

void Interpreter::hand_over() {
  for (const auto& [from, to] : program_.handovers) {
    allocator_.vacate(slots_[to]);
    std::swap(slots_[to], slots_[from]);
  }
}

std::optional<Failure> Interpreter::execute(Frame& frame, const Section& section, std::int64_t draw,
                                            bool compute) {
  if (section.empty()) return std::nullopt;
  const Routine& routine = *frame.routine;
  routine.sizes.evaluate(seed_, draw, frame.sizes);
  const Script::Use use{compute, executor_ != nullptr,
                        frame.first_choices ? &*frame.first_choices : nullptr, program_.slot_count};
  const Script& script =
      frame.scripts.try_emplace({&section, compute}, routine, section, use).first->second;
  const bool knows_first_choices = script.has_first_choices && evaluate_first_choices(frame);
  const auto chooses_itself = [&](Phase phase) {
    return !knows_first_choices || convolutions_.remembers_plans(phase);
  };
  // Plain allocations and frees go to the allocator in stretches, which is several times faster.
  for (std::size_t first = 0; first < script.instructions.size();) {
    const std::size_t end = script.end_of_stretch(first, chooses_itself(Phase::forward),
                                                  chooses_itself(Phase::backward));
    const std::size_t next = first + serve(frame, script, first, end);
    if (next == script.instructions.size()) break;

    const Instruction& instruction = script.instructions[next];
    const Work work{routine, instruction.run, frame.sizes, slots_, step_};
    if (machine_.site_observer && next == end) announce(routine, instruction);
    std::optional<Refusal> refusal;
    if (instruction.kind == Kind::run) {
      refusal = next < end ? convolutions_.run(work, compute, 1) : run(work, compute);
    } else {
      refusal = next < end ? Refusal{frame.sizes[instruction.bytes]}
                           : serve_special_request(frame, instruction, compute);
    }
    if (refusal) return failure(routine, instruction, *refusal);
    first = next + 1;
  }
  return std::nullopt;
}

// A step may run out of memory before it reaches a convolution that cuDNN cannot plan.
bool Interpreter::evaluate_first_choices(Frame& frame) try {
  frame.first_choices.value().evaluate(frame.sizes, machine_.workspace);
  return true;
} catch (const Inconclusive&) {
  return false;
}

std::size_t Interpreter::serve(const Frame& frame, const Script& script, std::size_t first,
                               std::size_t end) {
  const auto serve_from = [&](std::size_t at, std::size_t count) {
    return allocator_.serve(std::span(script.requests).subspan(at, count), frame.sizes.data(),
                            slots_.data());
  };
  if (!machine_.site_observer) [[likely]]
    return serve_from(first, end - first);
  for (std::size_t at = first; at < end; ++at) {
    announce(*frame.routine, script.instructions[at]);
    if (serve_from(at, 1) == 0) return at - first;
  }
  return end - first;
}

void Interpreter::announce(const Routine& routine, const Instruction& instruction) const {
  if (instruction.kind == Kind::free || instruction.kind == Kind::free_raw) return;
  const Node& node = routine.runs[instruction.run].node;
  machine_.site_observer(routine.layers[node.layer], node.phase);
}

std::optional<Refusal> Interpreter::run(Work work, bool compute) {
  if (borrows(work.run())) return convolutions_.run(work, compute);
  if (is_training_batch_norm(work.run())) return batch_norms_.run(work, *executor_, compute);
  if (const auto& convolution = work.run().convolution; convolution && convolution->workspace)
    work.workspace = slots_[*convolution->workspace];
  if (executor_->run(work)) return std::nullopt;
  return Refusal::by_library();
}

std::optional<Refusal> Interpreter::serve_special_request(const Frame& frame,
                                                          const Instruction& instruction,
                                                          bool compute) {
  Allocation& slot = slots_[instruction.slot];
  Bytes bytes = frame.sizes[instruction.bytes];
  bool served = true;
  if (instruction.kind == Kind::allocate_raw) {
    served = raw_.fill(slot, bytes);
  } else if (instruction.kind == Kind::free_raw) {
    raw_.vacate(slot);
  } else if (instruction.kind == Kind::allocate_workspace) {
    const OwnedWorkspace wanted =
        owned_workspace(*frame.routine, instruction, frame.sizes, machine_.workspace_for(compute));
    bytes = wanted.bytes;
    served = allocator_.fill(slot, bytes) || wanted.is_optional;
  } else {
    served = pile_up(instruction.kind, bytes);
  }
  return served ? std::nullopt : std::optional(Refusal{bytes});
}

bool Interpreter::pile_up(Kind kind, Bytes bytes) {
  const Bytes before = allocator_.stats().allocated.current();
  const auto allocation = allocator_.allocate(bytes);
  if (!allocation) return false;
  const Bytes taken = allocator_.stats().allocated.current() - before;
  if (kind == Kind::allocate_for_epoch) {
    kept_for_epoch_.push_back(*allocation);
    epoch_kept_bytes_ += taken;
  } else {
    allocator_.abandon(*allocation);
    leaked_bytes_ += taken;
  }
  return true;
}

Failure Interpreter::failure(const Routine& routine, const Instruction& instruction,
                             Refusal refusal) const {
  const Node& node = routine.runs[instruction.run].node;
  const AllocatorStats& stats = allocator_.stats();
  return {.step = step_,
          .phase = node.phase,
          .layer = routine.layers[node.layer],
          .request_bytes = refusal.bytes,
          .requested_bytes = stats.requested.current(),
          .allocated_bytes = stats.allocated.current(),
          .reserved_bytes = stats.reserved.current(),
          .outside_pool = instruction.kind == Kind::allocate_raw};
}

void Interpreter::fingerprint(Fingerprint& into) const {
  const auto start = std::ssize(into);
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].requested_bytes != 0) into.push_back(slot);
  }
  std::sort(into.begin() + start, into.end(),
            [&](auto a, auto b) { return slots_[a].address < slots_[b].address; });
  convolutions_.fingerprint(into);
}

}  // namespace oombench::engine
