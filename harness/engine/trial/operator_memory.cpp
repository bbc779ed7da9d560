#include "harness/engine/trial/operator_memory.hpp"

#include <set>
#include <utility>

#include "harness/engine/device/multiprocessor.hpp"
#include "harness/engine/workspace/reduction.hpp"

namespace oombench::engine {
namespace {

using Kind = Instruction::Kind;

/// Also what libraries that ask for repeatable results choose, through CUBLAS_WORKSPACE_CONFIG.
constexpr Bytes kLargeBlasWorkspaceBytes = 32 * kMiB;

/// The defaults of PyTorch's CublasHandlePool.cpp.
Bytes blas_workspace_bytes(int compute_capability) {
  return compute_capability == 90 ? kLargeBlasWorkspaceBytes : 8 * kMiB + 128 * kKiB;
}
constexpr Bytes kBlasLtWorkspaceBytes = kMiB;

/// Adds to a program the allocations that PyTorch makes inside its operators.
class OperatorMemory {
 public:
  OperatorMemory(Program& program, const Placement& placement)
      : program_(program),
        placement_(placement),
        forward_(program.slot_count++),
        backward_(program.slot_count++),
        fused_(program.slot_count++),
        staging_(program.slot_count++),
        semaphores_(program.slot_count++) {}

  void add() {
    const LastingBlocks moment = placement_.lasting_blocks;
    const Section lasting = add_to(program_, program_.first_step, moment == LastingBlocks::usual);
    add_to(program_, program_.later_step, moment == LastingBlocks::late);
    if (moment == LastingBlocks::early)
      program_.load.insert(program_.load.end(), lasting.begin(), lasting.end());
    if (program_.validation) add_to(*program_.validation, program_.validation->pass, false);
  }

 private:
  /// Returns the allocations of the workspaces that the section needs.
  Section add_to(Routine& routine, Section& section, bool allocates_workspaces) {
    Section lasting;
    for (const Instruction& instruction : std::exchange(section, {})) {
      const Op op =
          instruction.kind == Kind::run ? routine.runs[instruction.run].node.op : Op::hold;
      if (op == Op::matmul) {
        const auto known = std::ssize(lasting);
        add_workspaces(routine, instruction.run, lasting);
        if (allocates_workspaces)
          section.insert(section.end(), lasting.begin() + known, lasting.end());
      }
      if (op == Op::reduce) add_staging(routine, instruction.run, section);
      section.push_back(instruction);
      if (op == Op::reduce)
        section.insert(section.end(), {{Kind::free, semaphores_}, {Kind::free, staging_}});
    }
    return lasting;
  }

  // Each thread has a handle with a workspace of its own, and backward runs on a second thread. A
  // product with a bias goes through cuBLASLt, which has one more.
  void add_workspaces(Routine& routine, std::uint32_t index, Section& lasting) const {
    Run& run = routine.runs[index];
    const auto need = [&](Slot slot, Bytes bytes) {
      if (std::none_of(lasting.begin(), lasting.end(), [&](auto& one) { return one.slot == slot; }))
        lasting.push_back({Kind::allocate, slot, routine.sizes.intern(bytes), index});
    };
    run.blas_workspace = run.node.phase == Phase::backward ? backward_ : forward_;
    const Bytes chosen = placement_.job->options.blas_workspace_bytes;
    need(*run.blas_workspace,
         chosen > 0 ? chosen : blas_workspace_bytes(placement_.compute_capability));
    if (run.node.inputs.size() > 2) need(fused_, kBlasLtWorkspaceBytes);
  }

  void add_staging(Routine& routine, std::uint32_t index, Section& section) {
    const Node& node = routine.runs[index].node;
    Buffer x = routine.buffers[node.inputs[0]];
    Buffer y = routine.buffers[node.outputs[0]];
    if (node.direction != Direction::forward || x.shape.size() != y.shape.size()) return;
    if (routine.layout == Layout::channels_last && x.shape.size() > 3) {
      for (auto* shape : {&x.shape, &y.shape})
        std::rotate(shape->begin() + 1, shape->begin() + 2, shape->end());
    }
    const int multiprocessors = placement_.multiprocessors;
    const int threads = multiprocessor_of(placement_.compute_capability).threads;
    const auto memory = [=](std::span<const std::int64_t> values) {
      std::array<ReductionAxis, kMaxRank> axes{};
      for (std::size_t i = 0; i < x.shape.size(); ++i)
        axes.at(i) = {values[x.shape[i]], values[y.shape[i]] == 1};
      return reduction_memory(axes, element_bytes(x.type), multiprocessors, threads);
    };
    const auto [entry, is_new] = staging_sizes_.try_emplace({&routine, x.type, x.shape, y.shape});
    auto& [staging, semaphores] = entry->second;
    if (is_new) {
      staging = routine.sizes.derive([=](auto values) { return memory(values).staging_bytes; });
      semaphores = routine.sizes.derive([=, first = staging](auto values) {
        return values[first] == 0 ? 0 : memory(values).semaphore_bytes;
      });
    }
    section.push_back({Kind::allocate, staging_, staging, index});
    section.push_back({Kind::allocate, semaphores_, semaphores, index});
  }

  Program& program_;
  const Placement& placement_;
  Slot forward_;
  Slot backward_;
  Slot fused_;
  Slot staging_;
  Slot semaphores_;
  using Sum = std::tuple<const Routine*, DType, std::vector<SizeId>, std::vector<SizeId>>;
  std::map<Sum, std::pair<SizeId, SizeId>> staging_sizes_;
};

/// A recording has cuBLAS's workspaces already. They are the blocks of their sizes that stay put.
void move_recorded_workspaces(Program& program, const Placement& placement) {
  std::vector<std::int64_t> sizes;
  program.sizes.evaluate(0, 0, sizes);
  std::set<Slot> passing;
  for (const Handover& handover : program.handovers) passing.insert(handover.from);
  for (const Instruction& instruction : program.first_step) {
    if (instruction.kind == Kind::free) passing.insert(instruction.slot);
  }
  Section lasting;
  std::erase_if(program.first_step, [&](const Instruction& instruction) {
    const Bytes bytes = sizes[instruction.bytes];
    if (instruction.kind != Kind::allocate || passing.contains(instruction.slot) ||
        (bytes != blas_workspace_bytes(placement.compute_capability) &&
         bytes != kLargeBlasWorkspaceBytes))
      return false;
    lasting.push_back(instruction);
    return true;
  });
  const auto append = [&](Section& to) { to.insert(to.end(), lasting.begin(), lasting.end()); };
  if (placement.lasting_blocks == LastingBlocks::early) return append(program.load);
  append(program.later_step);
  std::for_each(program.recorded_steps.begin(), program.recorded_steps.end(), append);
}

}  // namespace

void add_operator_memory(Program& program, const Placement& placement) {
  if (placement.has_libraries) OperatorMemory(program, placement).add();
  if (placement.job->recording && placement.lasting_blocks != LastingBlocks::usual)
    move_recorded_workspaces(program, placement);
}

}  // namespace oombench::engine
