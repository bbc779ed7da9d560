#include "workloads/core/program/program_writer.hpp"

#include <utility>

namespace oombench::inline workloads {
namespace {

Convolution convolution_of(const Node& node, WorkspacePolicy policy) {
  const TensorId first = node.inputs[0];
  const TensorId second = node.inputs[1];
  const TensorId result = node.outputs[0];
  const bool transposed = node.attributes.window.transposed;
  if (node.direction == Direction::backward_weights) {
    return {node.direction, transposed ? first : second, result, transposed ? second : first,
            policy};
  }
  if ((node.direction == Direction::forward) != transposed) {
    return {Direction::forward, first, second, result, policy};
  }
  return {Direction::backward, result, second, first, policy};
}

}  // namespace

ProgramWriter::ProgramWriter(const Graph& graph, const Inputs& inputs, std::int64_t batch,
                             Routine& routine, SlotRegister& slots)
    : graph_(graph), routine_(routine), allocated_(slots.count, true) {
  routine.sizes = SizeTable(inputs, batch);
  routine.layers = graph.layers;
  routine.buffers.resize(graph.tensors.size());
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const TensorInfo& tensor = graph.tensors[id];
    if (tensor.storage != id) continue;
    Slot& slot = routine.buffers[id].slot;
    slot = tensor.name.empty() ? slots.count
                               : slots.named.emplace(tensor.name, slots.count).first->second;
    if (slot == slots.count) ++slots.count;
  }
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    Buffer& buffer = routine.buffers[id];
    buffer.slot = routine.buffers[graph.storage_of(id)].slot;
    buffer.type = graph.tensors[id].type;
    buffer.shape.reserve(graph.tensors[id].shape.size());
    for (const Dim& extent : graph.tensors[id].shape) {
      buffer.shape.push_back(routine.sizes.intern(extent));
    }
  }
  allocated_.resize(slots.count);
}

void ProgramWriter::allocate(TensorId tensor) {
  const Slot slot = routine_.buffers[tensor].slot;
  if (allocated_[slot]) return;
  allocated_[slot] = true;
  const TensorInfo& storage = graph_.tensors[graph_.storage_of(tensor)];
  auto kind = storage.raw ? Instruction::Kind::allocate_raw : Instruction::Kind::allocate;
  if (storage.role == Role::workspace) kind = Instruction::Kind::allocate_workspace;
  section_.push_back(
      {.kind = kind,
       .slot = slot,
       .bytes = routine_.sizes.intern(element_count(storage.shape, element_bytes(storage.type))),
       .run = static_cast<std::uint32_t>(routine_.runs.size())});
}

void ProgramWriter::free(TensorId tensor) {
  const Slot slot = routine_.buffers[tensor].slot;
  if (!allocated_[slot]) return;
  allocated_[slot] = false;
  const bool raw = graph_.tensors[graph_.storage_of(tensor)].raw;
  section_.push_back(
      {.kind = raw ? Instruction::Kind::free_raw : Instruction::Kind::free, .slot = slot});
}

void ProgramWriter::run(const Node& node, WorkspacePolicy policy) {
  section_.push_back({.run = static_cast<std::uint32_t>(routine_.runs.size())});
  Run& run = routine_.runs.emplace_back();
  run.node = node;
  run.extent = routine_.sizes.intern(node.attributes.extent);
  if (node.op != Op::convolution) return;
  run.convolution = convolution_of(node, policy);
  if (node.outputs.size() > 1) run.convolution->workspace = routine_.buffers[node.outputs[1]].slot;
}

Section ProgramWriter::take_section() { return std::exchange(section_, {}); }

}  // namespace oombench::inline workloads
