#include <algorithm>

#include "harness/gpu/kernels/host_backend.hpp"
#include "tests/cuda_double/cudnn_records.hpp"
#include "tests/cuda_double/operands.hpp"

namespace cuda_double {
namespace {

using namespace oombench;
using namespace oombench::engine;
using namespace oombench::gpu;

struct Roles {
  Direction direction;
  int x;
  int w;
  int y;
  int window;
};

Roles roles_of(const Record& operation) {
  switch (operation.type) {
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      return {Direction::forward, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
              CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
              CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
              CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC};
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
      return {Direction::backward, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC};
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
      return {Direction::backward_weights, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
              CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC};
    default: violation("unknown cuDNN operation");
  }
}

TensorRef bound(const Record& tensor, const Record& operands) {
  const auto ids = operands.get<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
  const auto id = std::find(ids.begin(), ids.end(),
                            tensor.get<std::int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID).at(0));
  if (id == ids.end()) violation("a convolution's tensor is not in its variant pack");

  const std::map<cudnnDataType_t, DType> types = {{CUDNN_DATA_FLOAT, DType::f32},
                                                  {CUDNN_DATA_HALF, DType::f16},
                                                  {CUDNN_DATA_BFLOAT16, DType::bf16}};
  TensorRef result{operands.get<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).at(id - ids.begin()),
                   types.at(tensor.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE).at(0))};
  for (const std::int64_t extent : tensor.get<std::int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS)) {
    result.shape[result.rank] = extent;
    result.strides[result.rank] =
        tensor.get<std::int64_t>(CUDNN_ATTR_TENSOR_STRIDES).at(result.rank);
    ++result.rank;
  }
  require_live(result, "cuDNN");
  if (reinterpret_cast<std::intptr_t>(result.data) %
          tensor.get<std::int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT).at(0) !=
      0) {
    violation("a tensor is less aligned than cuDNN was told");
  }
  return result;
}

/// The convolution as cuDNN was told of it, which is what a card would compute.
ConvolutionProblem described(Direction direction, const std::array<TensorRef, 3>& tensors,
                             const Record& window) {
  ConvolutionProblem problem{
      .direction = direction, .type = tensors[0].type, .rank = tensors[0].rank};
  const std::array extents = {&problem.x, &problem.w, &problem.y};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    extents.at(i)->fill(1);
    std::copy_n(std::begin(tensors.at(i).shape), problem.rank, extents.at(i)->begin());
    problem.channels_last =
        problem.channels_last || tensors.at(i).strides[1] < tensors.at(i).strides[problem.rank - 1];
  }
  const auto axes = [&](int name, int neutral) {
    Spatial result = all_axes(neutral);
    const auto given = window.get<std::int64_t>(name);
    std::copy(given.begin(), given.end(), result.begin());
    return result;
  };
  problem.stride = axes(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1);
  problem.padding = axes(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0);
  problem.dilation = axes(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1);
  return problem;
}

/// Stands for the kernels that load late: the first convolution of real size takes `lazy_mib`, and
/// every one takes `leak_kib`.
bool take_library_memory(const TensorRef& x) {
  static std::int64_t lazy_bytes = number_setting("lazy_mib", 0) << 20;
  static const std::int64_t leak_bytes = number_setting("leak_kib", 0) << 10;
  if (element_count(x) > 20'000) {
    if (!memory().take(lazy_bytes)) return false;
    lazy_bytes = 0;
  }
  return memory().take(leak_bytes);
}

// The numbers are those of cudnn_graph.h since cuDNN 9.13.
constexpr int kAttentionDescriptor = 41;
constexpr int kFirstAttentionOperand = 2800;

void execute_attention(const Record& operation, const Record& operands) {
  std::vector<TensorRef> tensors;
  for (int i = 0; i < 5; ++i) {
    const TensorRef given = bound(*operation.parts.at(kFirstAttentionOperand + i), operands);
    if (given.rank != 4 || given.shape[1] != 1) violation("attention has several heads a sample");
    tensors.push_back({given.data,
                       given.type,
                       3,
                       {given.shape[0], given.shape[2], given.shape[3]},
                       {given.strides[0], given.strides[2], given.strides[3]}});
  }
  TensorRef log_sums = tensors[4];
  log_sums = {log_sums.data,
              log_sums.type,
              2,
              {log_sums.shape[0], log_sums.strides[0]},
              {log_sums.strides[0], 1}};
  const Attend attend{{tensors[0], tensors[1], tensors[2], log_sums}, tensors[3]};
  const void* scale = operands.get<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS).back();
  if (*static_cast<const float*>(scale) != attend.of.scale()) violation("attention is misscaled");
  injected_failure("attention");  // Lists it in the log.
  if (executes()) HostBackend().launch(attend, FeatureRange::count_in(attend.y));
}

}  // namespace

cudnnStatus_t execute_plan(const Record& plan, const Record& operands) {
  const Record& graph = *plan.parts.at(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                             ->parts.at(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH);
  const Record& operation = *graph.parts.at(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  memory().require_live(operands.get<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE).at(0),
                        plan.workspace_bytes, "cuDNN's workspace");
  if (operation.type == kAttentionDescriptor) {
    execute_attention(operation, operands);
    return CUDNN_STATUS_SUCCESS;
  }
  const Roles roles = roles_of(operation);
  const std::array tensors = {bound(*operation.parts.at(roles.x), operands),
                              bound(*operation.parts.at(roles.w), operands),
                              bound(*operation.parts.at(roles.y), operands)};
  if (!take_library_memory(tensors[0])) return CUDNN_STATUS_EXECUTION_FAILED;
  if (executes()) {
    HostBackend().convolve({described(roles.direction, tensors, *operation.parts.at(roles.window)),
                            tensors[0].data, tensors[1].data, tensors[2].data});
  }
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace cuda_double
