#pragma once

#include <bitset>

#include "harness/gpu/kernels/fast_paths.hpp"
#include "harness/gpu/worker/convolver.hpp"
#include "harness/gpu/worker/cudnn_attention.hpp"

namespace oombench::gpu {

/// Operators on the current card. All work goes to the default stream, as it does in PyTorch.
class CardBackend final : public Backend {
 public:
  CardBackend();

  /// Through cuDNN or a fast path, where one covers the call.
  void execute(const Call& call);
  engine::NormMemorySizes batch_norm_memory(const Call& call);

  /// For the products that follow. With none, cuBLAS takes its own from the driver.
  void lend_blas_workspace(std::span<std::byte> workspace);

  void launch(const Kernel& kernel, std::int64_t count) override;
  void multiply(const MatrixProduct& product) override;
  void convolve(const ConvolutionCall& call) override { convolver_.run(call); }

  [[nodiscard]] Convolver& convolver() { return convolver_; }
  [[nodiscard]] const Convolver& convolver() const { return convolver_; }
  /// Whether the functor with that index in Kernel has been launched.
  [[nodiscard]] bool has_launched(std::size_t index) const { return launched_[index]; }

 private:
  Handle<cudnnHandle_t, cudnnDestroy> cudnn_;
  Handle<cublasHandle_t, cublasDestroy_v2> cublas_;
  Handle<void*, cudaFree> scratch_;
  Convolver convolver_;
  FastPaths fast_paths_;
  CudnnAttention attention_;
  std::bitset<std::variant_size_v<Kernel>> launched_;
};

/// A number in device memory for kernels to add to, outside any allocator under test.
class DeviceCounter {
 public:
  DeviceCounter();

  /// Sets it to 0, and returns its place on the card.
  std::uint64_t* reset();
  /// Waits for the card.
  [[nodiscard]] std::uint64_t read() const;

 private:
  Handle<void*, cudaFree> memory_;
};

}  // namespace oombench::gpu
