#include "workloads/frameworks/eager/checkpoint.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace oombench::inline workloads {
namespace {

struct Block {
  std::vector<const Node*> forward;
  std::map<TensorId, std::size_t> maker;  ///< Of each tensor that it makes, by place in `forward`.
  std::set<TensorId> inputs;              ///< What it reads and does not make, weights too.

  /// The first and last nodes of backward that read any of those.
  const Node* first_reader = nullptr;
  const Node* last_reader = nullptr;
  std::size_t nodes_needed = 0;
  std::map<TensorId, TensorId> recomputed;

  void add_forward(const Node& node) {
    for (const TensorId id : node.inputs) {
      if (!maker.contains(id)) inputs.insert(id);
    }
    for (const TensorId id : node.outputs) maker.emplace(id, forward.size());
    forward.push_back(&node);
  }

  void add_backward(const Node& node) {
    for (const TensorId id : node.inputs) {
      if (!maker.contains(id) && !inputs.contains(id)) continue;
      if (first_reader == nullptr) first_reader = &node;
      last_reader = &node;
      if (maker.contains(id)) nodes_needed = std::max(nodes_needed, maker.at(id) + 1);
    }
  }

  [[nodiscard]] TensorId current(TensorId id) const {
    const auto found = recomputed.find(id);
    return found == recomputed.end() ? id : found->second;
  }

  void run_again(Graph& graph) {
    Node variables = node_beside(*first_reader, Op::hold, {});
    for (std::size_t i = 0; i < forward.size(); ++i) {
      Node node = *forward[i];
      for (TensorId& id : node.inputs) {
        if (i >= nodes_needed && recomputed.contains(id)) variables.inputs.push_back(current(id));
        id = current(id);
      }
      if (i >= nodes_needed) continue;
      for (TensorId& id : node.outputs) {
        const TensorInfo original = graph.tensors[id];
        const TensorId again = graph.add({original.shape, original.type});
        if (original.storage != id) graph.tensors[again].storage = current(original.storage);
        id = recomputed[id] = again;
      }
      node.phase = Phase::backward;
      graph.nodes.push_back(std::move(node));
    }
    graph.nodes.push_back(std::move(variables));
  }
};

}  // namespace

void recompute_blocks(Graph& step) {
  const auto is_in_a_block = [](const Node& node) { return node.block != 0; };
  if (std::none_of(step.nodes.begin(), step.nodes.end(), is_in_a_block)) return;
  const std::vector<Node> nodes = std::exchange(step.nodes, {});
  std::map<std::uint32_t, Block> blocks;
  for (const Node& node : nodes) {
    if (node.block == 0) continue;
    Block& block = blocks[node.block];
    node.phase == Phase::backward ? block.add_backward(node) : block.add_forward(node);
  }
  for (const Node& node : nodes) {
    if (node.block == 0 || node.phase != Phase::backward) {
      step.nodes.push_back(node);
      continue;
    }
    Block& block = blocks.at(node.block);
    if (&node == block.first_reader) block.run_again(step);
    for (TensorId& id : step.nodes.emplace_back(node).inputs) id = block.current(id);
    if (&node == block.last_reader)
      step.nodes.push_back(node_beside(node, Op::hold, {block.inputs.begin(), block.inputs.end()}));
  }
}

}  // namespace oombench::inline workloads
