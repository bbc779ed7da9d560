#include "workloads/frameworks/eager/hidden_copies.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace oombench::inline workloads {
namespace {

TensorId append_dense_copy(Graph& graph, TensorId source, const Node& reader) {
  const TensorId copy = graph.add({graph.tensors[source].shape, graph.tensors[source].type});
  graph.nodes.push_back(node_beside(reader, Op::copy, {source}, {copy}));
  return copy;
}

// The rules are those of PyTorch's sdp_utils.cpp.
AttentionKernel attention_kernel(DType type, int compute_capability) {
  if (type == DType::f32 || compute_capability < 80) return AttentionKernel::efficient;
  const int generation = compute_capability / 10;
  return generation == 9 || generation == 10 ? AttentionKernel::cudnn : AttentionKernel::flash;
}

/// A part of a single sample has no gaps.
bool makes_strided_view(const Graph& graph, const Node& node) {
  const Shape& shape = graph.tensors[node.outputs[0]].shape;
  const int axis = node.attributes.axis;
  return node.attributes.strided &&
         (axis == 0 || element_count({shape.begin(), shape.begin() + axis}) != 1);
}

}  // namespace

void copy_before_flattening(Graph& forward) {
  for (Node& node : std::exchange(forward.nodes, {})) {
    if (node.op == Op::view && forward.tensors[node.outputs[0]].shape.size() == 2) {
      const TensorInfo maps = forward.tensors[node.inputs[0]];
      if (maps.shape.size() == 4 && !is_resident(maps.role) &&
          (maps.shape[2] * maps.shape[3]).constant() != 1) {
        node.inputs[0] = append_dense_copy(forward, node.inputs[0], node);
        forward.tensors[node.outputs[0]].storage = node.inputs[0];
      }
    }
    forward.nodes.push_back(std::move(node));
  }
}

void choose_attention_kernels(Graph& forward, int compute_capability) {
  const auto is_attention = [](const Node& node) { return node.op == Op::attention; };
  if (std::none_of(forward.nodes.begin(), forward.nodes.end(), is_attention)) return;
  for (Node& original : std::exchange(forward.nodes, {})) {
    Node& node = forward.nodes.emplace_back(std::move(original));
    if (node.op != Op::attention) continue;
    const TensorId result = node.outputs[0];
    node.attributes.attention = attention_kernel(forward.tensors[result].type, compute_capability);
    if (node.attributes.attention != AttentionKernel::efficient) continue;
    Dim& queries = forward.tensors[node.outputs[1]].shape[1];
    queries = ceil_divide(queries, 32) * 32;
    // The other kernels lay their result out as the queries are. This one's has to be copied.
    if (!node.attributes.strided) continue;
    node.outputs[0] = forward.add(forward.tensors[result]);
    forward.nodes.push_back(node_beside(node, Op::copy, {node.outputs[0]}, {result}));
  }
}

void copy_strided_operands(Graph& step) {
  const auto is_strided = [](const Node& node) { return node.attributes.strided; };
  if (std::none_of(step.nodes.begin(), step.nodes.end(), is_strided)) return;
  std::set<TensorId> strided;
  std::map<TensorId, TensorId> copies;
  for (Node& node : std::exchange(step.nodes, {})) {
    if (node.op == Op::view && (makes_strided_view(step, node) || strided.contains(node.inputs[0])))
      strided.insert(node.outputs[0]);
    // One call computes both of a convolution's gradients.
    if (node.direction != Direction::backward_weights) copies.clear();
    Node caller = node_beside(node, Op::hold, {});
    for (TensorId& id : node.inputs) {
      if ((node.op != Op::convolution && node.op != Op::layer_norm) || !strided.contains(id))
        continue;
      caller.inputs.push_back(id);
      if (!copies.contains(id)) copies[id] = append_dense_copy(step, id, node);
      id = copies[id];
    }
    const bool is_forward = node.direction == Direction::forward;
    step.nodes.push_back(std::move(node));
    if (is_forward && !caller.inputs.empty()) step.nodes.push_back(std::move(caller));
  }
}

}  // namespace oombench::inline workloads
