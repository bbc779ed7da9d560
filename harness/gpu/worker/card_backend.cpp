#include "harness/gpu/worker/card_backend.hpp"

#include "harness/gpu/kernels/launches.hpp"
#include "harness/gpu/worker/cudnn_batch_norm.hpp"
#include "harness/gpu/worker/cudnn_device.hpp"
#include "harness/gpu/worker/launch.hpp"

namespace oombench::gpu {
namespace {

cudaDataType_t cuda_type(DType type) {
  if (type == DType::f16) return CUDA_R_16F;
  return type == DType::bf16 ? CUDA_R_16BF : CUDA_R_32F;
}

std::int64_t rows(const TensorRef& matrix) { return matrix.shape[matrix.rank - 2]; }
std::int64_t columns(const TensorRef& matrix) { return matrix.shape[matrix.rank - 1]; }
cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

cudnnHandle_t create_cudnn() {
  load_cudnn();
  cudnnHandle_t created = nullptr;
  check(cudnnCreate(&created), "cudnnCreate");
  return created;
}

cublasHandle_t create_cublas() {
  cublasHandle_t created = nullptr;
  check(cublasCreate(&created), "cublasCreate");
  return created;
}

void* allocate_words(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(std::uint64_t)), "cudaMalloc");
  return memory;
}

}  // namespace

CardBackend::CardBackend()
    : cudnn_(create_cudnn()),
      cublas_(create_cublas()),
      scratch_(allocate_words(FastPaths::kScratchWords)),
      convolver_(cudnn_.get()),
      fast_paths_(*this, {static_cast<std::uint64_t*>(scratch_.get()), FastPaths::kScratchWords}),
      attention_(cudnn_.get(), {static_cast<std::byte*>(scratch_.get()),
                                FastPaths::kScratchWords * sizeof(std::uint64_t)}) {}

void CardBackend::execute(const Call& call) {
  if (call.op == Op::attention && launches::is_forward(call))
    launches::fill(call.outputs.at(1), 0, *this);
  if (is_cudnn_batch_norm(call)) {
    run_batch_norm(cudnn_.get(), call);
  } else if (!attention_.run(call)) {
    fast_paths_.execute(call);
  }
}

engine::NormMemorySizes CardBackend::batch_norm_memory(const Call& call) {
  return is_cudnn_batch_norm(call) ? batch_norm_memory_sizes(cudnn_.get(), call)
                                   : engine::NormMemorySizes{};
}

void CardBackend::lend_blas_workspace(std::span<std::byte> workspace) {
  if (workspace.empty()) return;
  check(cublasSetWorkspace(cublas_.get(), workspace.data(), workspace.size()),
        "cublasSetWorkspace");
}

void CardBackend::launch(const Kernel& kernel, std::int64_t count) {
  launched_.set(kernel.index());
  launch_on_card(kernel, count);
  check(cudaGetLastError(), "a kernel launch");
}

// cuBLAS is column-major, and so sees each matrix transposed: it is asked for right' left'.
void CardBackend::multiply(const MatrixProduct& product) {
  const TensorRef& a = product.right;
  const TensorRef& b = product.left;
  const TensorRef& c = product.product;
  const float alpha = 1;
  const float beta = product.accumulate ? 1 : 0;
  const cudaDataType_t type = cuda_type(c.type);
  check(cublasGemmStridedBatchedEx_64(
            cublas_.get(), operation(product.transpose_right), operation(product.transpose_left),
            columns(c), rows(c), product.transpose_left ? rows(b) : columns(b), &alpha,  //
            a.data, type, columns(a), rows(a) * columns(a),                              //
            b.data, type, columns(b), rows(b) * columns(b), &beta,                       //
            c.data, type, columns(c), rows(c) * columns(c),                              //
            c.rank == 3 ? c.shape[0] : 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx_64");
}

DeviceCounter::DeviceCounter() : memory_(allocate_words(1)) {}

std::uint64_t* DeviceCounter::reset() {
  check(cudaMemset(memory_.get(), 0, sizeof(std::uint64_t)), "cudaMemset");
  return static_cast<std::uint64_t*>(memory_.get());
}

std::uint64_t DeviceCounter::read() const {
  std::uint64_t value = 0;
  check(cudaMemcpy(&value, memory_.get(), sizeof value, cudaMemcpyDeviceToHost), "cudaMemcpy");
  return value;
}

}  // namespace oombench::gpu
