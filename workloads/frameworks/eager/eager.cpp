#include "workloads/frameworks/eager/eager.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "workloads/core/graph/unroll.hpp"
#include "workloads/core/program/program_writer.hpp"
#include "workloads/frameworks/eager/autocast.hpp"
#include "workloads/frameworks/eager/autograd.hpp"
#include "workloads/frameworks/eager/checkpoint.hpp"
#include "workloads/frameworks/eager/hidden_copies.hpp"
#include "workloads/frameworks/eager/training_state.hpp"

namespace oombench::inline workloads {
namespace {

using Nodes = std::vector<Node>;

/// The loop's own variables: the batch, and what the model returned.
std::vector<TensorId> loop_variables(const Graph& graph) {
  std::vector<TensorId> variables = graph.results;
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    if (graph.tensors[id].role == Role::input) variables.push_back(id);
  }
  return variables;
}

/// Appends one whole step to the builder's graph.
void trace_step(Builder& net, const Nodes& forward, TrainingState& state) {
  Graph& graph = net.graph();
  const auto loaded = std::find_if(forward.begin(), forward.end(), [&](const Node& node) {
    return node.op != Op::upload || graph.tensors[node.outputs[0]].role != Role::input;
  });
  graph.nodes.insert(graph.nodes.end(), forward.begin(), loaded);
  if (net.training()) state.zero_grad();
  graph.nodes.insert(graph.nodes.end(), loaded, forward.end());
  if (net.training()) {
    differentiate(net, forward, state);
    state.update();
    recompute_blocks(graph);
  }
  copy_strided_operands(graph);
  graph.nodes.push_back({.op = Op::hold, .inputs = loop_variables(graph)});
}

/// Tensors in `outliving` are left for the caller to free.
Section count_references(const Graph& graph, const Nodes& nodes, WorkspacePolicy policy,
                         ProgramWriter& writer, const std::vector<TensorId>& outliving = {}) {
  std::vector<const Node*> last_use(graph.tensors.size());
  for (const Node& node : nodes) {
    for (const TensorId id : node.inputs) last_use[graph.storage_of(id)] = &node;
    for (const TensorId id : node.outputs) last_use[graph.storage_of(id)] = &node;
  }
  for (const TensorId id : outliving) last_use[graph.storage_of(id)] = nullptr;
  for (const Node& node : nodes) {
    if (!is_bookkeeping(node.op)) {
      for (const TensorId id : node.outputs) writer.allocate(id);
      writer.run(node, policy);
    }
    for (const auto* operands : {&node.inputs, &node.outputs}) {
      for (const TensorId id : *operands) {
        const TensorId storage = graph.storage_of(id);
        const bool dies = is_resident(graph.tensors[storage].role) ? node.op == Op::release
                                                                   : last_use[storage] == &node;
        if (dies) writer.free(id);
      }
    }
  }
  return writer.take_section();
}

Graph at_batch(const Graph& network, std::int64_t batch, const JobOptions& options) {
  Graph graph = unroll(network, batch);
  if (options.layout == Layout::channels_last) copy_before_flattening(graph);
  const Precision precision = options.precision;
  if (precision != Precision::fp32)
    autocast(graph, precision == Precision::amp ? DType::f16 : DType::bf16);
  choose_attention_kernels(graph, options.compute_capability);
  return graph;
}

// With gradients on, the results refer to all that backward would need. The loop's variable holds
// those of the last batch until the next forward pass has returned, so two sets are alive at once.
Validation compile_validation(const Job& job, std::int64_t training_batch, SlotRegister& slots) {
  const ValidationOptions& options = job.options.validation;
  const std::int64_t batch = options.batch > 0 ? options.batch : training_batch;
  Graph graph = at_batch(job.validation_graph, batch, job.options);
  std::vector<TensorId> results = graph.results;
  if (options.gradients) {
    for (const TensorId id : saved_for_backward(graph)) results.push_back(id);
  }
  copy_strided_operands(graph);
  graph.nodes.push_back({.op = Op::hold, .inputs = loop_variables(graph)});

  Validation validation{{.layout = job.options.layout}, options.every, options.passes};
  ProgramWriter writer(graph, job.validation_inputs, batch, validation, slots);
  std::erase_if(graph.nodes, [&](const Node& node) {
    return node.phase == Phase::load && writer.is_allocated(node.outputs[0]);
  });
  for (Node& node : graph.nodes) node.phase = Phase::validation;
  validation.pass = count_references(graph, graph.nodes, job.options.conv_search, writer, results);
  std::set<Slot> held;
  for (const TensorId id : results) {
    if (!is_resident(graph.tensors[graph.storage_of(id)].role))
      held.insert(validation.buffers[id].slot);
  }
  validation.results.assign(held.begin(), held.end());
  return validation;
}

}  // namespace

Program compile_eager(const Job& job, std::int64_t batch) {
  Graph graph = at_batch(job.graph, batch, job.options);
  Nodes load;
  Nodes forward;
  for (Node& node : std::exchange(graph.nodes, {})) {
    (node.phase == Phase::load ? load : forward).push_back(std::move(node));
  }

  Builder net(graph, job.options.mode == Mode::train);
  TrainingState state(net, load, job.options);
  for (Node& node : std::exchange(graph.nodes, {})) load.push_back(std::move(node));
  trace_step(net, forward, state);
  const Nodes first_step = std::exchange(graph.nodes, {});
  graph.nodes.reserve(first_step.size());
  trace_step(net, forward, state);

  Program program{{.layout = job.options.layout}};
  program.runs.reserve(load.size() + first_step.size() + graph.nodes.size());
  SlotRegister slots;
  ProgramWriter writer(graph, job.inputs, batch, program, slots);
  const WorkspacePolicy policy = job.options.conv_search;
  program.load = count_references(graph, load, policy, writer);
  program.first_step = count_references(graph, first_step, policy, writer);
  program.later_step = count_references(graph, graph.nodes, policy, writer);
  if (job.options.validation.every > 0) program.validation = compile_validation(job, batch, slots);
  program.slot_count = slots.count;
  return program;
}

}  // namespace oombench::inline workloads
