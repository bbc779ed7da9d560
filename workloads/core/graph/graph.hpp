#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/core/graph/dim.hpp"
#include "workloads/core/graph/operators.hpp"

namespace oombench::inline workloads {

using TensorId = std::uint32_t;

enum class Role : std::uint8_t {
  activation,  ///< Lives until its last use.
  input,       ///< Lives for the whole step.
  weight,      ///< Loaded once, and trained.
  constant,    ///< Loaded once: frozen weights and running statistics.
  state,       ///< Made by training and carried between steps: gradients, optimizer moments.
  workspace,   ///< Scratch memory that convolutions own. It grows to what their engines want.
};

constexpr bool is_resident(Role role) { return role >= Role::weight; }

struct TensorInfo {
  Shape shape;
  DType type = DType::f32;
  Role role = Role::activation;
  /// The tensor whose memory this one uses: itself, unless it is a view or was written in place.
  TensorId storage = 0;
  /// Made inside a loop over the samples, so there is one for each.
  bool per_sample = false;
  /// Taken with a cudaMalloc of its own, outside the framework's pool.
  bool raw = false;
  /// Of a weight or a constant. A validation pass uses the training network's of the same name.
  std::string name{};
};

/// The settings of all operators. Op says which of them each one reads.
struct Attributes {
  Window window{};
  Unary unary = Unary::relu;
  Binary binary = Binary::add;
  Loss loss = Loss::smooth_l1;
  int axis = 0;
  int batch_axes = 0;
  bool average = false;
  bool transpose_left = false;
  bool transpose_right = false;
  /// Batch norm takes its statistics from the batch, and not from the running ones.
  bool training = false;
  std::vector<int> permutation{};
  double scalar = 0;
  Dim extent{};
  /// PyTorch has strided views here. A view is one, a concat's gradients are, a unary function
  /// overwrites one, and attention reads them.
  bool strided = false;
  AttentionKernel attention = AttentionKernel::efficient;  ///< The framework chooses it.
};

struct Node {
  Op op = Op::hold;
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  Attributes attributes{};
  Direction direction = Direction::forward;
  Phase phase = Phase::forward;
  std::uint32_t layer = 0;  ///< Index into Graph::layers.
  /// Neighbouring nodes with one non-zero number are a loop body, run once for each sample.
  std::uint32_t loop = 0;
  /// Nodes with one non-zero number are checkpointed together: backward runs them again.
  std::uint32_t block = 0;
};

/// A node of the same phase, layer and block as `other`.
inline Node node_beside(const Node& other, Op op, std::vector<TensorId> inputs,
                        std::vector<TensorId> outputs = {}) {
  return {.op = op,
          .inputs = std::move(inputs),
          .outputs = std::move(outputs),
          .phase = other.phase,
          .layer = other.layer,
          .block = other.block};
}

/// A network's forward pass, in the order that it runs, for any batch size.
struct Graph {
  std::vector<TensorInfo> tensors;
  std::vector<Node> nodes;
  std::vector<std::string> layers;
  /// The loss when training, the predictions otherwise.
  std::vector<TensorId> results;

  [[nodiscard]] TensorId storage_of(TensorId id) const {
    while (tensors[id].storage != id) id = tensors[id].storage;
    return id;
  }

  /// Adds a tensor with memory of its own.
  TensorId add(TensorInfo tensor) {
    tensor.storage = static_cast<TensorId>(tensors.size());
    tensors.push_back(std::move(tensor));
    return tensors.back().storage;
  }
};

}  // namespace oombench::inline workloads
