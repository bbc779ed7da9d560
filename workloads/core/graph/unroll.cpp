#include "workloads/core/graph/unroll.hpp"

#include <span>
#include <unordered_map>

namespace oombench::inline workloads {
namespace {

using Kind = Dim::Kind;

/// Replaces the batch size and the sample index in extents.
class Binder {
 public:
  explicit Binder(std::int64_t batch) : batch_(batch) {}

  Dim bind(const Dim& dim, std::int64_t sample) {
    switch (dim.kind()) {
      case Kind::constant: return dim;
      case Kind::batch: return batch_;
      case Kind::sample: return sample;
      default: break;
    }
    auto& known = known_[dim.depends_on_sample() ? sample : -1];
    if (const auto found = known.find(dim); found != known.end()) return found->second;
    Dim bound;
    if (dim.kind() == Kind::sum_over_samples || dim.kind() == Kind::max_over_samples) {
      bound =
          fold(dim.kind() == Kind::sum_over_samples ? Kind::add : Kind::max, dim.left(), 0, batch_);
    } else {
      bound = Dim::make(dim.kind(), bind(dim.left(), sample), bind(dim.right(), sample));
    }
    return known.emplace(dim, bound).first->second;
  }

 private:
  /// Combines in halves, which keeps the formula shallow at any batch size.
  Dim fold(Kind kind, const Dim& dim, std::int64_t first, std::int64_t end) {
    if (end - first == 1) return bind(dim, first);
    const std::int64_t middle = (first + end) / 2;
    return Dim::make(kind, fold(kind, dim, first, middle), fold(kind, dim, middle, end));
  }

  std::int64_t batch_;
  std::unordered_map<std::int64_t, std::unordered_map<Dim, Dim, DimHash>> known_;
};

class Unroller {
 public:
  Unroller(const Graph& source, std::int64_t batch)
      : source_(source), batch_(batch), binder_(batch) {}

  Graph run() && {
    result_.layers = source_.layers;
    result_.nodes.reserve(source_.nodes.size());
    copy_tensors();
    const std::span<const Node> nodes = source_.nodes;
    for (std::size_t start = 0, end = 0; start < nodes.size(); start = end) {
      // A weight that is first named inside a loop is loaded once, and does not end the loop.
      const std::uint32_t loop = nodes[start].loop;
      for (end = start + 1; loop != 0 && end < nodes.size(); ++end) {
        if (nodes[end].loop != loop && nodes[end].phase != Phase::load) break;
      }
      for (std::int64_t sample = 0; sample < (loop == 0 ? 1 : batch_); ++sample) {
        for (const Node& node : nodes.subspan(start, end - start)) copy_node(node, sample);
      }
    }
    result_.results = for_all_samples(source_.results);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::int64_t copies_of(TensorId id) const {
    return source_.tensors[id].per_sample ? batch_ : 1;
  }

  [[nodiscard]] TensorId copy_of(TensorId id, std::int64_t sample) const {
    return first_copy_[id] + static_cast<TensorId>(source_.tensors[id].per_sample ? sample : 0);
  }

  [[nodiscard]] std::vector<TensorId> for_all_samples(const std::vector<TensorId>& ids) const {
    std::vector<TensorId> copies;
    for (const TensorId id : ids) {
      for (std::int64_t sample = 0; sample < copies_of(id); ++sample) {
        copies.push_back(copy_of(id, sample));
      }
    }
    return copies;
  }

  void copy_tensors() {
    for (TensorId id = 0; id < source_.tensors.size(); ++id) {
      first_copy_.push_back(static_cast<TensorId>(result_.tensors.size()));
      for (std::int64_t sample = 0; sample < copies_of(id); ++sample) {
        TensorInfo tensor = source_.tensors[id];
        for (Dim& extent : tensor.shape) extent = binder_.bind(extent, sample);
        tensor.storage = copy_of(tensor.storage, sample);
        tensor.per_sample = false;
        result_.tensors.push_back(std::move(tensor));
      }
    }
  }

  void copy_node(const Node& original, std::int64_t sample) {
    const bool of_previous = original.op == Op::hold_previous;
    if (of_previous ? sample == 0 : (original.loop == 0 && sample > 0)) return;
    Node node = original;
    if (original.loop == 0) {
      node.inputs = for_all_samples(original.inputs);
    } else {
      for (TensorId& id : node.inputs) id = copy_of(id, of_previous ? sample - 1 : sample);
    }
    for (TensorId& id : node.outputs) id = copy_of(id, sample);
    node.attributes.extent = binder_.bind(node.attributes.extent, sample);
    node.loop = 0;
    result_.nodes.push_back(std::move(node));
  }

  const Graph& source_;
  std::int64_t batch_;
  Binder binder_;
  std::vector<TensorId> first_copy_;
  Graph result_;
};

}  // namespace

Graph unroll(const Graph& graph, std::int64_t batch) { return Unroller(graph, batch).run(); }

std::int64_t largest_batch(const Graph& graph) {
  constexpr std::int64_t kMostUnrolledNodes = std::int64_t{1} << 20;
  const std::int64_t per_sample = std::count_if(graph.nodes.begin(), graph.nodes.end(),
                                                [](const Node& node) { return node.loop != 0; });
  return kMostUnrolledNodes / std::max<std::int64_t>(per_sample, 1);
}

}  // namespace oombench::inline workloads
