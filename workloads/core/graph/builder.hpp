#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "workloads/core/graph/graph.hpp"

namespace oombench::inline workloads {

class Builder;

/// A handle on a tensor of the graph being built.
///
/// Each operator appends a node, and node order is allocation order. C++ leaves the order of a
/// call's arguments open, so let at most one argument of a call (or side of `a + b`) be an
/// operator.
class Tensor {
 public:
  Tensor(Builder& net, TensorId id) : net_(&net), id_(id) {}

  [[nodiscard]] Builder& net() const { return *net_; }
  [[nodiscard]] TensorId id() const { return id_; }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] DType type() const;
  [[nodiscard]] int rank() const;
  /// A negative axis counts from the end.
  [[nodiscard]] Dim size(int axis) const;

 private:
  Builder* net_;
  TensorId id_;
};

using Tensors = std::vector<Tensor>;

/// Appends to a graph. The operators themselves are the functions of ops.hpp and layers.hpp.
class Builder {
 public:
  /// What newly added nodes and weights are marked with.
  struct Context {
    std::string layer;
    Phase phase = Phase::forward;
    bool frozen = false;
    std::uint32_t loop = 0;
    std::uint32_t block = 0;
  };

  /// Puts the builder's context back as it was, on leaving a C++ scope.
  class [[nodiscard]] Scope {
   public:
    Scope(Builder& net, Context inner)
        : net_(net), outer_(std::exchange(net.context_, std::move(inner))) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { net_.context_ = std::move(outer_); }

   private:
    Builder& net_;
    Context outer_;
  };

  Builder(Graph& graph, bool training);

  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] bool training() const { return training_; }

  /// Names what follows, below the current layer: "layer1" and then "conv1" give "layer1.conv1".
  Scope layer(std::string_view name);
  Scope phase(Phase phase);
  /// Marks one of the units that the network repeats. Checkpointing works on the outermost ones.
  Scope block();
  /// Marks what follows as part of the same layer and block as `node`.
  Scope beside(const Node& node);
  /// Weights declared in this scope are not trained.
  Scope frozen(bool frozen = true);

  /// Calls `body` once, now; its nodes run for each sample in turn. Inside a later loop its tensors
  /// are the current sample's. Outside, they stand for the list of every sample's.
  Tensors for_each_sample(const std::function<Tensors()>& body);

  /// The current layer's weight of that name. Asking again gives the same tensor, which is how
  /// layers share weights.
  Tensor weight(std::string_view name, const Shape& shape);
  Tensor constant(std::string_view name, const Shape& shape, DType type = DType::f32);
  /// What the data loader delivers: values below `bound`.
  Tensor input(const Shape& shape, DType type = DType::f32, const Dim& bound = 1);

  /// A tensor that no node writes yet.
  Tensor declare(const Shape& shape, DType type, Role role = Role::activation);
  /// Another name for the memory of `base`.
  Tensor alias(Tensor base, const Shape& shape);

  /// Appends a node, and returns its first output.
  Tensor emit(Op op, const Tensors& inputs, const Tensors& outputs, Attributes attributes = {},
              Direction direction = Direction::forward);
  /// Appends a node with no output.
  void mark(Op op, const Tensors& inputs);
  /// Keeps tensors alive up to here, as the variables of a Python function do until it returns.
  void hold(const Tensors& tensors) { mark(Op::hold, tensors); }
  /// Keeps them until the step ends, as a dictionary that the training loop refers to does.
  void hold_for_step(const Tensors& tensors);

  void set_results(const Tensors& results);

  /// Throws InvalidNetwork, naming the current layer.
  void require(bool condition, std::string_view problem) const;

 private:
  Tensor resident(std::string_view name, const Shape& shape, DType type, Role role);
  void append(Node node);

  Graph& graph_;
  bool training_;
  Context context_;
  std::uint32_t loops_ = 0;
  std::uint32_t blocks_ = 0;
  std::unordered_map<std::string, TensorId> residents_;
  std::unordered_map<std::string, std::uint32_t> layer_index_;
};

}  // namespace oombench::inline workloads
