#include "workloads/core/graph/builder.hpp"

#include "workloads/core/graph/errors.hpp"

namespace oombench::inline workloads {
namespace {

std::string joined(const std::string& outer, std::string_view name) {
  return outer.empty() ? std::string(name) : outer + "." + std::string(name);
}

std::vector<TensorId> ids_of(const Tensors& tensors) {
  std::vector<TensorId> ids;
  ids.reserve(tensors.size());
  for (const Tensor& tensor : tensors) ids.push_back(tensor.id());
  return ids;
}

}  // namespace

Shape Tensor::shape() const { return net_->graph().tensors[id_].shape; }
DType Tensor::type() const { return net_->graph().tensors[id_].type; }
int Tensor::rank() const { return static_cast<int>(net_->graph().tensors[id_].shape.size()); }

Dim Tensor::size(int axis) const {
  net_->require(axis >= -rank() && axis < rank(), "its input has too few axes");
  return net_->graph().tensors[id_].shape[axis < 0 ? axis + rank() : axis];
}

Builder::Builder(Graph& graph, bool training) : graph_(graph), training_(training) {
  for (std::uint32_t i = 0; i < graph.layers.size(); ++i) layer_index_.emplace(graph.layers[i], i);
}

Builder::Scope Builder::layer(std::string_view name) {
  Context inner = context_;
  inner.layer = joined(context_.layer, name);
  return {*this, std::move(inner)};
}

Builder::Scope Builder::phase(Phase phase) {
  Context inner = context_;
  inner.phase = phase;
  return {*this, std::move(inner)};
}

Builder::Scope Builder::block() {
  Context inner = context_;
  if (inner.block == 0) inner.block = ++blocks_;
  return {*this, std::move(inner)};
}

Builder::Scope Builder::beside(const Node& node) {
  Context inner = context_;
  inner.layer = graph_.layers[node.layer];
  inner.block = node.block;
  return {*this, std::move(inner)};
}

Builder::Scope Builder::frozen(bool frozen) {
  Context inner = context_;
  inner.frozen = inner.frozen || frozen;
  return {*this, std::move(inner)};
}

Tensors Builder::for_each_sample(const std::function<Tensors()>& body) {
  require(context_.loop == 0, "loops over the samples cannot nest");
  Context inner = context_;
  inner.loop = ++loops_;
  const Scope scope(*this, std::move(inner));
  return body();
}

Tensor Builder::weight(std::string_view name, const Shape& shape) {
  return resident(name, shape, DType::f32, context_.frozen ? Role::constant : Role::weight);
}

Tensor Builder::constant(std::string_view name, const Shape& shape, DType type) {
  return resident(name, shape, type, Role::constant);
}

Tensor Builder::resident(std::string_view name, const Shape& shape, DType type, Role role) {
  for (const Dim& extent : shape) {
    require(extent.constant() > 0, "a weight's shape must be fixed and not empty");
  }
  const auto [entry, is_new] = residents_.try_emplace(joined(context_.layer, name));
  if (is_new) {
    entry->second = declare(shape, type, role).id();
    graph_.tensors[entry->second].name = entry->first;
    // Weights start small enough for activations to stay finite through a deep network.
    const Dim fan_in = shape.size() > 1 ? element_count({shape.begin() + 1, shape.end()}) : 1;
    const Scope loading(*this, {.layer = context_.layer, .phase = Phase::load});
    emit(Op::upload, {}, {Tensor(*this, entry->second)},
         {.scalar = 1.0 / static_cast<double>(*fan_in.constant()), .extent = 1});
  }
  require(graph_.tensors[entry->second].shape == shape, "a shared weight has two shapes");
  return {*this, entry->second};
}

Tensor Builder::input(const Shape& shape, DType type, const Dim& bound) {
  const auto scope = layer("input");
  return emit(Op::upload, {}, {declare(shape, type, Role::input)}, {.scalar = 1, .extent = bound});
}

Tensor Builder::declare(const Shape& shape, DType type, Role role) {
  require(shape.size() <= kMaxRank, "a tensor has more than five axes");
  const bool per_sample = context_.loop != 0 && !is_resident(role);
  for (const Dim& extent : shape) {
    require(extent.constant().value_or(0) >= 0, "a tensor has a negative extent");
    require(per_sample || !extent.depends_on_sample(), "a sample's size is used outside its loop");
  }
  return {*this,
          graph_.add({.shape = shape, .type = type, .role = role, .per_sample = per_sample})};
}

Tensor Builder::alias(Tensor base, const Shape& shape) {
  const Tensor view = declare(shape, base.type());
  graph_.tensors[view.id()].storage = base.id();
  return view;
}

Tensor Builder::emit(Op op, const Tensors& inputs, const Tensors& outputs, Attributes attributes,
                     Direction direction) {
  append({op, ids_of(inputs), ids_of(outputs), std::move(attributes), direction});
  return outputs.front();
}

void Builder::mark(Op op, const Tensors& inputs) { append({.op = op, .inputs = ids_of(inputs)}); }

void Builder::append(Node node) {
  const auto [entry, is_new] =
      layer_index_.try_emplace(context_.layer, static_cast<std::uint32_t>(graph_.layers.size()));
  if (is_new) graph_.layers.push_back(context_.layer);
  node.layer = entry->second;
  node.phase = context_.phase;
  node.loop = context_.loop;
  node.block = context_.block;
  graph_.nodes.push_back(std::move(node));
}

void Builder::hold_for_step(const Tensors& tensors) {
  for (const Tensor& tensor : tensors)
    graph_.tensors[graph_.storage_of(tensor.id())].role = Role::input;
}

void Builder::set_results(const Tensors& results) { graph_.results = ids_of(results); }

void Builder::require(bool condition, std::string_view problem) const {
  if (!condition) throw InvalidNetwork("layer '" + context_.layer + "': " + std::string(problem));
}

}  // namespace oombench::inline workloads
