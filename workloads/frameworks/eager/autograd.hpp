#pragma once

#include <vector>

#include "workloads/frameworks/eager/training_state.hpp"

namespace oombench::inline workloads {

/// For each tensor, whether it depends on a weight through the nodes of `forward`.
std::vector<bool> gradient_flow(const Graph& graph, const std::vector<Node>& forward);

/// Appends the backward pass of `forward` from the graph's loss, in the order of PyTorch's engine:
/// latest node first, with a weight's gradient handed to `state` as soon as it is complete.
void differentiate(Builder& net, const std::vector<Node>& forward, TrainingState& state);

/// The tensors that the graph's results keep alive if gradients are on and backward never runs.
std::vector<TensorId> saved_for_backward(Graph graph);

}  // namespace oombench::inline workloads
