#include "workloads/frameworks/eager/autocast.hpp"

#include <map>
#include <optional>
#include <set>
#include <utility>

namespace oombench::inline workloads {
namespace {

bool needs_fp32(const Node& node) {
  const Cast cast = traits_of(node.op).cast;
  if (cast != Cast::by_function) return cast == Cast::fp32;
  if (node.op != Op::unary) return !node.attributes.average;
  const Unary function = node.attributes.unary;
  return function == Unary::exp || function == Unary::log || function == Unary::rsqrt ||
         function == Unary::square;
}

class Autocast {
 public:
  Autocast(Graph& graph, DType half) : graph_(graph), half_(half) {}

  void run() {
    for (const Node& node : graph_.nodes) {
      if (node.op == Op::nll_loss) scored_.insert(node.inputs[0]);
    }
    for (Node& node : std::exchange(graph_.nodes, {})) rewrite(std::move(node));
    Node leave_region{.op = Op::hold};
    for (const auto& [weight, copy] : cached_weights_) leave_region.inputs.push_back(copy);
    graph_.nodes.push_back(std::move(leave_region));
  }

 private:
  [[nodiscard]] DType type_of(TensorId id) const { return graph_.tensors[id].type; }

  void rewrite(Node node) {
    Node caller = node_beside(node, Op::hold, node.inputs);
    const bool in_place =
        !node.outputs.empty() && graph_.tensors[node.outputs[0]].storage != node.outputs[0];
    if (in_place) {
      graph_.tensors[node.outputs[0]].type = type_of(node.inputs[0]);
    } else if (!node.outputs.empty() && !node.inputs.empty()) {
      convert_inputs(node);
      infer_output_type(node);
    }
    if (node.op == Op::roi_align && type_of(caller.inputs[0]) == half_) {
      append_with_result_in_half(node);
    } else {
      graph_.nodes.push_back(node);
    }
    if (node.inputs == caller.inputs) return;
    // The arguments and their converted copies both last until the operator returns.
    caller.inputs.insert(caller.inputs.end(), node.inputs.begin(), node.inputs.end());
    graph_.nodes.push_back(std::move(caller));
  }

  void convert_inputs(Node& node) {
    const bool lowered = traits_of(node.op).cast == Cast::half;
    if (!lowered && !needs_fp32(node)) return;
    // cross_entropy asks log_softmax for the type of its input, and only nll_loss widens it.
    if (node.op == Op::log_softmax && scored_.contains(node.outputs[0])) return;
    const DType type = lowered ? half_ : DType::f32;
    // The casts are the arguments of one call, which PyTorch's builds evaluate from the last.
    for (auto id = node.inputs.rbegin(); id != node.inputs.rend(); ++id) {
      if (is_floating(type_of(*id)) && type_of(*id) != type) *id = converted(*id, type, node);
    }
  }

  TensorId converted(TensorId source, DType type, const Node& user) {
    if (const auto found = cached_weights_.find(source); found != cached_weights_.end()) {
      return found->second;
    }
    const TensorId copy = graph_.add({.shape = graph_.tensors[source].shape, .type = type});
    append_copy(source, copy, user);
    if (graph_.tensors[source].role == Role::weight) cached_weights_.emplace(source, copy);
    return copy;
  }

  void infer_output_type(const Node& node) {
    DType& output = graph_.tensors[node.outputs[0]].type;
    const Cast cast = traits_of(node.op).cast;
    if (!is_floating(output) || cast == Cast::none) return;
    std::optional<DType> widest;
    for (const TensorId id : node.inputs) {
      if (is_floating(type_of(id)) && widest != DType::f32) widest = type_of(id);
      if (cast == Cast::first_input) break;
    }
    output = widest.value_or(output);
  }

  /// torchvision computes RoIAlign in fp32, and hands back the type that it was given.
  void append_with_result_in_half(Node node) {
    const TensorId result = node.outputs[0];
    node.outputs[0] = graph_.add(graph_.tensors[result]);
    graph_.tensors[result].type = half_;
    graph_.nodes.push_back(node);
    append_copy(node.outputs[0], result, node);
  }

  void append_copy(TensorId from, TensorId to, const Node& user) {
    graph_.nodes.push_back(node_beside(user, Op::copy, {from}, {to}));
  }

  Graph& graph_;
  DType half_;
  std::map<TensorId, TensorId> cached_weights_;
  std::set<TensorId> scored_;
};

}  // namespace

void autocast(Graph& graph, DType half) { Autocast(graph, half).run(); }

}  // namespace oombench::inline workloads
