#include "harness/engine/trial/job_json.hpp"

#include "harness/documents/json.hpp"

namespace oombench::inline workloads {

// A formula is written out as a tree. Trees repeat their common parts, but those of a graph that is
// not unrolled are small.
void to_json(Json& out, const Dim& dim) {
  out = dim.constant() ? Json(*dim.constant()) : Json::array({dim.kind(), dim.left(), dim.right()});
}

void from_json(const Json& in, Dim& dim) {
  dim = in.is_array()
            ? Dim::make(in.at(0).get<Dim::Kind>(), in.at(1).get<Dim>(), in.at(2).get<Dim>())
            : Dim(in.get<std::int64_t>());
}

void to_json(Json& out, Op op) { out = traits_of(op).number; }
void from_json(const Json& in, Op& op) {
  const auto number = in.get<int>();
  const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                   [&](const auto& traits) { return traits.number == number; });
  op = kOperators.at(found - kOperators.begin()).op;
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Window, kernel, stride, padding, dilation, groups, transposed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attributes, window, unary, binary, loss, axis, batch_axes,
                                   average, transpose_left, transpose_right, training, permutation,
                                   scalar, extent)

/// Later fields are written only when they are set, so that older cells keep their definitions.
struct NodeAsReleased : Node {};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeAsReleased, op, inputs, outputs, attributes, direction,
                                   phase, layer, loop)
void to_json(Json& out, const Node& node) {
  out = NodeAsReleased{node};
  if (node.block != 0) out["block"] = node.block;
  if (node.attributes.strided) out["strided"] = true;
}
void from_json(const Json& in, Node& node) {
  const auto released = in.get<NodeAsReleased>();
  node = static_cast<const Node&>(released);
  node.block = in.value("block", 0U);
  node.attributes.strided = in.value("strided", false);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorInfo, shape, type, role, storage, per_sample, raw, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Graph, tensors, nodes, layers, results)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Distribution::Row, values, weight, group)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Distribution, columns, rows, held_for_steps, at_load)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, distributions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidationOptions, every, batch, passes, gradients,
                                   also_at_start)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExtraAllocations, leak_bytes, epoch_steps, epoch_kept_bytes,
                                   outside_pool_bytes)

/// `extras` was released under another key, and `precision` as a number.
struct OptionsAsReleased : JobOptions {
  ExtraAllocations habits;
  int precision = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OptionsAsReleased, mode, optimizer, zero_grad, layout, precision,
                                   conv_search, validation, habits, ranks, nccl_reserve_bytes)
void to_json(Json& out, const JobOptions& options) {
  out = OptionsAsReleased{options, options.extras, static_cast<int>(options.precision)};
  if (options.blas_workspace_bytes != 0) out["blas_workspace_bytes"] = options.blas_workspace_bytes;
}
void from_json(const Json& in, JobOptions& options) {
  const auto released = in.get<OptionsAsReleased>();
  options = static_cast<const JobOptions&>(released);
  options.extras = released.habits;
  options.blas_workspace_bytes = in.value("blas_workspace_bytes", Bytes{0});
  options.precision = static_cast<Precision>(released.precision);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, graph, inputs, framework, options, validation_graph,
                                   validation_inputs)

}  // namespace oombench::inline workloads

namespace oombench::engine {

nlohmann::json job_to_json(const Job& job) { return job; }
Job job_from_json(const nlohmann::json& json) { return json.get<Job>(); }

std::string definition_of(const Job& job) { return digest_of(dump(job_to_json(job))); }

}  // namespace oombench::engine
