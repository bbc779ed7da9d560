#include "workloads/frameworks/eager/autograd.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "workloads/core/graph/ops.hpp"
#include "workloads/frameworks/eager/gradient_rules.hpp"

namespace oombench::inline workloads {
namespace {

/// Undoes broadcasting and promotion, so that `gradient` has the shape and type of `input`.
Tensor conformed(Tensor gradient, Tensor input) {
  if (gradient.shape() != input.shape()) {
    const int added = gradient.rank() - input.rank();
    std::vector<int> axes;
    for (int axis = 0; axis < gradient.rank(); ++axis) {
      if (axis < added || input.size(axis - added) != gradient.size(axis)) axes.push_back(axis);
    }
    gradient = view(sum(gradient, axes), input.shape());
  }
  return gradient.type() == input.type() ? gradient : convert(gradient, input.type());
}

class Engine {
 public:
  Engine(Builder& net, const std::vector<Node>& forward, TrainingState& state)
      : net_(net),
        graph_(net.graph()),
        forward_(forward),
        state_(state),
        needs_gradient_(gradient_flow(graph_, forward)),
        first_use_(graph_.tensors.size()) {}

  void run() {
    find_first_uses();
    const auto phase = net_.phase(Phase::backward);
    net_.require(graph_.results.size() == 1 && needs_gradient_[graph_.results[0]],
                 "training needs one loss that depends on a weight");
    const Tensor loss(net_, graph_.results[0]);
    {
      const auto layer = net_.layer(graph_.layers[forward_.back().layer]);
      pending_.emplace(loss.id(), full(net_, loss.shape(), loss.type(), 1));
    }
    for (auto node = forward_.rbegin(); node != forward_.rend(); ++node) {
      if (node->outputs.empty()) continue;
      const auto place = net_.beside(*node);
      if (const auto entry = pending_.extract(node->outputs[0])) step_back(*node, entry.mapped());
      hand_over_finished_weights(*node);
    }
  }

 private:
  void find_first_uses() {
    for (const Node& node : forward_) {
      if (!is_differentiable(graph_, node)) continue;
      for (const TensorId id : node.inputs) {
        if (first_use_[id] == nullptr) first_use_[id] = &node;
      }
    }
  }

  void step_back(const Node& node, Tensor incoming) {
    std::vector<bool> wanted;
    for (const TensorId id : node.inputs) wanted.push_back(needs_gradient_[id]);

    const std::size_t first_node = graph_.nodes.size();
    const std::size_t first_tensor = graph_.tensors.size();
    Gradients gradients = differentiate_node(node, incoming, wanted);
    const auto read_so_far = [&] {
      Tensors read;
      for (std::size_t i = first_node; i < graph_.nodes.size(); ++i) {
        for (const TensorId id : graph_.nodes[i].inputs) {
          if (id < first_tensor) read.emplace_back(net_, id);
        }
      }
      return read;
    };
    // The incoming gradient and the saved tensors are let go together, once all results exist.
    // Tensors that a checkpoint has recomputed go earlier, as soon as the rule itself is done.
    if (node.block != 0) net_.hold(read_so_far());
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i]) gradients[i] = conformed(*gradients[i], {net_, node.inputs[i]});
      if (gradients[i] && node.op == Op::concat && node.attributes.strided)
        strided_.insert(gradients[i]->id());
    }
    net_.hold(node.block != 0 ? Tensors{incoming} : read_so_far());

    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i]) deposit(node.inputs[i], *gradients[i], gradients);
    }
  }

  /// Adds to what other readers of `input` have sent back; in place if nothing shares that memory.
  void deposit(TensorId input, Tensor gradient, const Gradients& in_flight) {
    const auto earlier = pending_.extract(input);
    if (earlier) {
      const Tensor total = earlier.mapped();
      const bool shared = strided_.contains(total.id()) || is_pending(total) ||
                          std::any_of(in_flight.begin(), in_flight.end(), [&](auto& other) {
                            return other && same_memory(*other, total);
                          });
      gradient = shared ? total + gradient : add_in_place(total, gradient);
    }
    pending_.emplace(input, gradient);
  }

  void hand_over_finished_weights(const Node& node) {
    for (const TensorId id : node.inputs) {
      if (graph_.tensors[id].role != Role::weight || first_use_[id] != &node) continue;
      if (const auto entry = pending_.extract(id)) {
        state_.accumulate(id, entry.mapped(), !is_pending(entry.mapped()));
      }
    }
  }

  [[nodiscard]] bool same_memory(Tensor a, Tensor b) const {
    return graph_.storage_of(a.id()) == graph_.storage_of(b.id());
  }

  [[nodiscard]] bool is_pending(Tensor gradient) const {
    return std::any_of(pending_.begin(), pending_.end(),
                       [&](const auto& entry) { return same_memory(entry.second, gradient); });
  }

  Builder& net_;
  Graph& graph_;
  const std::vector<Node>& forward_;
  TrainingState& state_;
  std::vector<bool> needs_gradient_;
  std::vector<const Node*> first_use_;
  std::map<TensorId, Tensor> pending_;
  std::set<TensorId> strided_;  ///< Gradients that are views of a larger one.
};

}  // namespace

std::vector<bool> gradient_flow(const Graph& graph, const std::vector<Node>& forward) {
  std::vector<bool> flows(graph.tensors.size());
  for (TensorId id = 0; id < flows.size(); ++id) flows[id] = graph.tensors[id].role == Role::weight;
  for (const Node& node : forward) {
    if (!is_differentiable(graph, node)) continue;
    for (const TensorId id : node.inputs) {
      if (flows[id]) flows[node.outputs[0]] = true;
    }
  }
  return flows;
}

void differentiate(Builder& net, const std::vector<Node>& forward, TrainingState& state) {
  Engine(net, forward, state).run();
}

std::vector<TensorId> saved_for_backward(Graph graph) {
  const std::vector<Node> forward = std::exchange(graph.nodes, {});
  const std::vector<bool> flows = gradient_flow(graph, forward);
  std::vector<bool> reached(flows.size());
  for (const TensorId id : graph.results) reached[id] = flows[id];

  Builder net(graph, true);
  for (auto node = forward.rbegin(); node != forward.rend(); ++node) {
    if (node->inputs.empty() || node->outputs.empty() || !reached[node->outputs[0]]) continue;
    std::vector<bool> wanted;
    for (const TensorId id : node->inputs) wanted.push_back(flows[id]);
    const Tensor output(net, node->outputs[0]);
    const Gradients gradients =
        differentiate_node(*node, net.declare(output.shape(), output.type()), wanted);
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      if (gradients[i]) reached[node->inputs[i]] = true;
    }
  }
  std::vector<TensorId> saved;
  for (const Node& node : graph.nodes) {
    std::copy_if(node.inputs.begin(), node.inputs.end(), std::back_inserter(saved),
                 [&](TensorId id) { return id < flows.size(); });
  }
  return saved;
}

}  // namespace oombench::inline workloads
