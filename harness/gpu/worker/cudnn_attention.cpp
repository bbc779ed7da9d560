#include "harness/gpu/worker/cudnn_attention.hpp"

#include "harness/gpu/kernels/attention.hpp"
#include "harness/gpu/kernels/views.hpp"
#include "harness/gpu/worker/untimed.hpp"

namespace oombench::gpu {
namespace {

// The numbers are those of cudnn_graph.h, which has had them only since cuDNN 9.13.
constexpr std::size_t kFirstVersionWithAttention = 91300;
constexpr int kForwardDescriptor = 41;
/// The queries, keys, values, result, statistics and scale are named in that order from here.
constexpr int kFirstOperandName = 2800;
constexpr std::array<std::int64_t, 6> kOperandIds = {1, 2, 3, 4, 5, 6};
constexpr std::int64_t kMostSamples = 65'535;

/// To cuDNN, each head is a sample with one head.
CudnnDescriptor attention_operand(const TensorRef& tensor, std::int64_t id) {
  const std::array<std::int64_t, 4> shape = {tensor.shape[0], 1, tensor.shape[1], tensor.shape[2]};
  const std::array strides = {tensor.strides[0], tensor.strides[0], tensor.strides[1],
                              tensor.strides[2]};
  CudnnDescriptor result(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  result.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, cudnn_type(tensor.type));
  result.set_all<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, shape);
  result.set_all<std::int64_t>(CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides);
  result.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id);
  result.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{16});
  result.set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, id == kOperandIds.back());
  result.finalize();
  return result;
}

}  // namespace

CudnnAttention::Plan CudnnAttention::plan_for(const std::vector<TensorRef>& operands) const {
  const Untimed planning;
  Plan made;
  CudnnDescriptor operation(static_cast<cudnnBackendDescriptorType_t>(kForwardDescriptor));
  for (std::size_t i = 0; i < operands.size(); ++i) {
    operation.set(static_cast<CudnnDescriptor::Name>(kFirstOperandName + i),
                  made.parts.emplace_back(attention_operand(operands[i], kOperandIds.at(i))));
  }
  if (operation.try_finalize() != CUDNN_STATUS_SUCCESS) return {};
  CudnnDescriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle_);
  if (graph.try_finalize() != CUDNN_STATUS_SUCCESS) return {};
  CudnnDescriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_INSTANT);
  CudnnDescriptor best(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  cudnnBackendDescriptor_t filled = best.get();
  if (heuristics.try_finalize() != CUDNN_STATUS_SUCCESS ||
      heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                      std::span(&filled, 1)) == 0)
    return {};
  CudnnDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_);
  plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, best);
  if (plan.try_finalize() != CUDNN_STATUS_SUCCESS ||
      plan.read_number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) > std::ssize(workspace_))
    return {};
  for (CudnnDescriptor* part : {&operation, &graph, &heuristics, &best})
    made.parts.push_back(std::move(*part));
  made.plan = std::move(plan);
  return made;
}

bool CudnnAttention::run(const Call& call) {
  if (call.op != Op::attention || call.direction != Direction::forward) return false;
  const Attention of{call.inputs.at(0), call.inputs.at(1), call.inputs.at(2), call.outputs.at(1)};
  if (of.q.type == DType::f32 || is_empty(of.q) || is_empty(of.k) || of.q.shape[0] > kMostSamples ||
      cudnnGetVersion() < kFirstVersionWithAttention)
    return false;

  alignas(16) float scale = of.scale();
  TensorRef statistics = with_all_axes(of.log_sums);
  statistics.shape[1] = of.q.shape[1];
  statistics.strides[2] = 1;
  const std::vector<TensorRef> operands = {
      of.q, of.k, of.v, call.outputs[0], statistics, {&scale, DType::f32, 3, {1, 1, 1}, {1, 1, 1}}};
  std::vector<std::int64_t> key = {static_cast<int>(of.q.type), statistics.strides[0]};
  std::vector<void*> pointers;
  for (const TensorRef& operand : operands) {
    key.insert(key.end(), &operand.shape[0], &operand.shape[3]);
    pointers.push_back(operand.data);
  }
  if (!plans_.contains(key)) plans_.emplace(key, plan_for(operands));
  const std::optional<CudnnDescriptor>& plan = plans_.at(key).plan;
  if (!plan) return false;

  CudnnDescriptor pack(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.set_all<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kOperandIds);
  pack.set_all<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers);
  pack.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace_.data());
  pack.finalize();
  check(cudnnBackendExecute(handle_, plan->get(), pack.get()), "cudnnBackendExecute");
  return true;
}

}  // namespace oombench::gpu
