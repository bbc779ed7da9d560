#pragma once

#include <map>

#include "harness/gpu/kernels/call.hpp"
#include "harness/gpu/worker/cudnn_descriptor.hpp"

namespace oombench::gpu {

/// Attention through cuDNN's operator for it. That covers the forward direction, in half precision,
/// from Ampere on. cuDNN 9.19 declares one for backward too, but builds no graph with it.
class CudnnAttention {
 public:
  CudnnAttention(cudnnHandle_t handle, std::span<std::byte> workspace)
      : handle_(handle), workspace_(workspace) {}

  /// False if cuDNN does not offer it for this call. The padding of its second output is left.
  bool run(const Call& call);

 private:
  struct Plan {
    std::vector<CudnnDescriptor> parts;  ///< What the plan refers to.
    std::optional<CudnnDescriptor> plan;
  };

  [[nodiscard]] Plan plan_for(const std::vector<TensorRef>& operands) const;

  cudnnHandle_t handle_;
  std::span<std::byte> workspace_;
  std::map<std::vector<std::int64_t>, Plan> plans_;
};

}  // namespace oombench::gpu
