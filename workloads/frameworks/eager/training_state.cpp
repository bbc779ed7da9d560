#include "workloads/frameworks/eager/training_state.hpp"

#include "workloads/core/graph/ops.hpp"

namespace oombench::inline workloads {

TrainingState::TrainingState(Builder& net, const std::vector<Node>& load, const JobOptions& options)
    : net_(net), options_(options) {
  for (const Node& node : load) {
    const TensorId id = node.outputs.at(0);
    if (net.graph().tensors[id].role != Role::weight) continue;
    index_.emplace(id, entries_.size());
    entries_.push_back({.weight = Tensor(net, id), .layer = net.graph().layers[node.layer]});
  }
  if (!options.is_distributed()) return;
  // Until it has seen the order of the gradients, DistributedDataParallel puts all in one bucket.
  const auto phase = net.phase(Phase::load);
  Dim elements = 0;
  for (const Entry& entry : entries_) elements = elements + element_count(entry.weight.shape());
  add_bucket(elements);
}

void TrainingState::add_bucket(const Dim& elements) {
  const auto layer = net_.layer("ddp_bucket");
  buckets_.push_back(net_.emit(Op::fill, {}, {net_.declare({elements}, DType::f32, Role::state)}));
}

// A bucket closes once it has reached its cap: 1 MiB for the first, and 25 MiB for the others.
void TrainingState::rebuild_buckets() {
  constexpr std::int64_t kElementsPerMiB = 1 << 18;
  net_.mark(Op::release, std::exchange(buckets_, {}));
  for (const Entry& entry : entries_) {
    if (!entry.gradient) gradient_sizes_.push_back(element_count(entry.weight.shape()));
  }
  std::int64_t elements = 0;
  for (const Dim& size : gradient_sizes_) {
    elements += size.constant().value();
    if (elements >= (buckets_.empty() ? 1 : 25) * kElementsPerMiB)
      add_bucket(std::exchange(elements, 0));
  }
  if (elements > 0) add_bucket(elements);
}

Tensor TrainingState::declare_state(const Entry& entry) const {
  return net_.declare(entry.weight.shape(), entry.weight.type(), Role::state);
}

void TrainingState::zero_grad() {
  const auto phase = net_.phase(Phase::update);
  for (Entry& entry : entries_) {
    if (!entry.gradient) continue;
    const auto layer = net_.layer(entry.layer);
    if (options_.zero_grad == ZeroGrad::keep) {
      net_.emit(Op::fill, {}, {*entry.gradient});
    } else {
      net_.mark(Op::release, {*entry.gradient});
      entry.has_gradient = false;
    }
  }
}

void TrainingState::accumulate(TensorId weight, Tensor gradient, bool exclusive) {
  Entry& entry = entries_[index_.at(weight)];
  if (!entry.gradient) {
    entry.gradient = declare_state(entry);
    gradient_sizes_.push_back(element_count(entry.weight.shape()));
  }
  if (entry.has_gradient) {
    add_in_place(*entry.gradient, gradient);
  } else if (exclusive) {
    Graph& graph = net_.graph();
    graph.tensors[graph.storage_of(gradient.id())].storage = entry.gradient->id();
  } else {
    net_.emit(Op::copy, {gradient}, {*entry.gradient});
  }
  entry.has_gradient = true;
}

void TrainingState::update() {
  const auto phase = net_.phase(Phase::update);
  std::vector<Entry*> reached;
  for (Entry& entry : entries_) {
    if (entry.has_gradient) reached.push_back(&entry);
  }
  switch (options_.optimizer) {
    case Optimizer::sgd: update_sgd(reached); break;
    case Optimizer::adam:
    case Optimizer::adamw: update_adam(reached); break;
  }
  if (!std::exchange(has_stepped_, true) && options_.is_distributed()) rebuild_buckets();
}

void TrainingState::update_sgd(const std::vector<Entry*>& entries) {
  for (Entry* entry : entries) {
    const auto layer = net_.layer(entry->layer);
    if (entry->moments.empty()) entry->moments = {net_.emit(Op::fill, {}, {declare_state(*entry)})};
    net_.emit(Op::sgd, {entry->gradient.value()}, {entry->weight, entry->moments[0]});
  }
}

// On CUDA, PyTorch's Adam works on all weights at once, so every denominator is alive together.
void TrainingState::update_adam(const std::vector<Entry*>& entries) {
  for (Entry* entry : entries) {
    const auto layer = net_.layer(entry->layer);
    while (entry->moments.size() < 2) {
      entry->moments.push_back(net_.emit(Op::fill, {}, {declare_state(*entry)}));
    }
    if (options_.optimizer == Optimizer::adamw) {
      constexpr double kLeftByDecay = 1 - 1e-5;
      net_.emit(Op::unary, {entry->weight}, {entry->weight},
                {.unary = Unary::scale, .scalar = kLeftByDecay});
    }
    net_.emit(Op::adam_moments, {entry->gradient.value()}, entry->moments);
  }
  Tensors denominators;
  for (const Entry* entry : entries) {
    const auto layer = net_.layer(entry->layer);
    denominators.push_back(unary(Unary::sqrt, entry->moments[1]));
    net_.emit(Op::adam_step, {entry->moments[0], denominators.back()}, {entry->weight});
  }
  net_.hold(denominators);
}

}  // namespace oombench::inline workloads
