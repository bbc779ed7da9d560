#include "harness/readers/logs/vocabulary.hpp"

namespace oombench::readers {
namespace {

using Phrases = std::vector<Phrase>;

struct Wording {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Wording(const char* text, std::vector<Quantity> given = {})
      : pattern(text), figures(std::move(given)) {}
  std::string_view pattern;
  std::vector<Quantity> figures;
};

/// Adds phrases that mean what `meaning` does, each with the figures that it gives.
void add(Phrases& all, Phrase meaning, std::initializer_list<Wording> wordings) {
  for (const Wording& wording : wordings) {
    meaning.pattern = wording.pattern;
    meaning.figures = wording.figures;
    all.push_back(meaning);
  }
}

Phrase graded(Gravity gravity, Trouble trouble, std::optional<LogFramework> framework = {}) {
  return {.trouble = trouble, .gravity = gravity, .framework = framework};
}

Phrase fatal(Trouble trouble, std::optional<LogFramework> framework = {}) {
  return graded(Gravity::fatal, trouble, framework);
}

Phrase hinting(Phrase meaning) {
  meaning.only_hints = true;
  return meaning;
}

Phrase of_another_framework(Phrase meaning) {
  meaning.is_of_another_framework = true;
  return meaning;
}

Phrase on(Accelerator accelerator, Phrase meaning) {
  meaning.accelerator = accelerator;
  return meaning;
}

Phrase with_clue(Clue clue, Phrase meaning) {
  meaning.clue = clue;
  return meaning;
}

Phrase in_this_case(Phrase meaning) {
  meaning.case_matters = true;
  return meaning;
}

Phrase ending_a_line(Phrase meaning) {
  meaning.ends_line = true;
  return meaning;
}

void add_pytorch(Phrases& all) {
  using enum Quantity;
  constexpr auto kTorch = LogFramework::pytorch;
  // Each figure is a phrase of its own, so that a message can be cut at either end.
  add(all, fatal(Trouble::torch_allocator, kTorch),
      {{"CUDA out of memory. Tried to allocate {size}", {requested}},
       // Up to 2.0.
       {"(GPU {n}; {size} {again}total", {capacity}},
       {"total capacity; {size} {again}already", {allocated}},
       {"already allocated; {size} {again}free", {free}},
       {"already allocated; {size} reserved", {reserved}},
       {"free; {size} cached", {unallocated}},
       {"free; {size} reserved", {reserved}},
       {"free; {size} {again}allowed", {allowed}},
       {"allowed; {size} reserved", {reserved}},
       // From 2.1, which has the misspelling.
       {"has a total capacty of {size}", {capacity}},
       {"has a total capacity of {size}", {capacity}},
       {"of which {size} is {again}free", {free}},
       {"Process {count} has {size} memory {again}in use", {listed_process_id, listed_process}},
       {"non-PyTorch memory, this process has {size}", {own_process}},
       {"free. {size} allowed", {allowed}},
       {"in use. {size} allowed", {allowed}},
       {"Of the allocated memory {size}", {allocated}},
       {", and {size} is reserved", {unallocated}},
       // The cudaMallocAsync backend.
       "would exceed allowed memory. (out of memory)",
       {"Currently allocated : {size} Requested : {size}", {allocated, requested}},
       {"Device limit : {size}", {capacity}},
       {"Free (according to CUDA): {size}", {free}},
       {"user-supplied memory fraction) : {size}", {allowed}}});
  add(all, in_this_case(fatal(Trouble::torch_allocator, kTorch)),
      {{"Tried to allocate {size}", {requested}}});
  add(all, fatal(Trouble::size_overflow, kTorch),
      {"Tried to allocate more than 1EB", "Storage size calculation overflowed"});
  add(all, fatal(Trouble::device, kTorch),
      {"CUDA out of memory.", "OutOfMemoryError: CUDA out of memory",
       "RuntimeError: CUDA out of memory", "OutOfMemoryError: Allocation on device",
       "cuda runtime error (2)",
       // The allocator asks NVML who holds the card, which MIG and Jetson do not allow.
       "NVML_SUCCESS == {text} CUDACachingAllocator"});
  add(all, on(Accelerator::amd, fatal(Trouble::device, kTorch)), {"HIP out of memory."});
  add(all, on(Accelerator::intel, fatal(Trouble::device, kTorch)), {"XPU out of memory"});
  add(all, on(Accelerator::other, fatal(Trouble::device, kTorch)), {"NPU out of memory"});
  add(all, on(Accelerator::other, fatal(Trouble::torch_allocator, kTorch)),
      {"MPS backend out of memory",
       {"(MPS allocated: {size}, other allocations: {size}, max allowed: {size}",
        {allocated, other_allocations, capacity}}});
  add(all, hinting(graded(Gravity::suspect, Trouble::device, kTorch)), {"CUDA out of memory"});
  add(all, {.clue = Clue::assigning_boxes, .framework = kTorch}, {"TaskAlignedAssigner"});
  add(all, fatal(Trouble::host_memory, kTorch),
      {"DefaultCPUAllocator: can't allocate memory",
       "DefaultCPUAllocator: not enough memory",
       {"DefaultCPUAllocator: {text} you tried to allocate {size}", {requested}},
       "Torch: not enough memory",
       "is killed by signal: Killed"});
  add(all, fatal(Trouble::shared_memory, kTorch),
      {"is killed by signal: Bus error", "workers are out of shared memory",
       "bus error encountered in worker", "unable to write to file </torch_",
       "unable to allocate shared memory(shm)"});
  add(all, fatal(Trouble::library_failure, kTorch),
      {"Unable to find a valid cuDNN algorithm", "unable to find an engine to execute"});
  add(all, graded(Gravity::retried, Trouble::retried_allocation, kTorch),
      {"expandable_segments: memory mapping failed with OOM", "memory allocation failed with OOM"});
  add(all, graded(Gravity::harmless, Trouble::harmless_warning, kTorch),
      {"Plan failed with a cudnnException: {text} CUDNN_STATUS_NOT_SUPPORTED",
       "Plan failed with an OutOfMemoryError"});
  add(all, graded(Gravity::exception, Trouble::program_error, kTorch),
      {"shapes cannot be multiplied", "must match the size of tensor", "size mismatch for",
       "Expected all tensors to be on the same device", "is invalid for input of size"});
  add(all, graded(Gravity::suspect, Trouble::unknown_error, kTorch),
      {"RuntimeError: {again}CUDA error:", "RuntimeError: {again}cuDNN error:",
       "AcceleratorError: {again}CUDA error:", "cuda runtime error ({n})"});
  add(all, {.framework = kTorch},
      {"torch/", "torch.cuda", "torch.nn", "torch.{again}OutOfMemoryError", "pytorch",
       "c10::", "THCudaCheck", "CUDA kernel errors might be", "TORCH_USE_CUDA_DSA"});
}

void add_tensorflow_and_jax(Phrases& all) {
  using enum Quantity;
  constexpr auto kTensorFlow = LogFramework::tensorflow;
  constexpr auto kJax = LogFramework::jax;
  add(all, hinting(fatal(Trouble::bfc_pool, kTensorFlow)),
      {{"ran out of memory trying to allocate {size}", {requested}},
       {"ran out of memory trying to allocate {size} (rounded to {count})", {requested, requested}},
       "Dst tensor is not initialized"});
  add(all, fatal(Trouble::bfc_pool, kTensorFlow),
      {"OOM when allocating", "ResourceExhaustedError: failed to allocate memory",
       "RESOURCE_EXHAUSTED: failed to allocate memory"});
  add(all, with_clue(Clue::tensor_shape, fatal(Trouble::bfc_pool, kTensorFlow)),
      {"OOM when allocating tensor with shape[{text}] and type {text}",
       "OOM when allocating tensor of shape [{text}] and type {text}"});
  add(all, hinting(fatal(Trouble::bfc_pool, kJax)),
      {"Out of memory while trying to allocate",
       {"Out of memory while trying to allocate {size}", {requested}},
       {"Failed to allocate request for {size}", {requested}},
       {"Failed to allocate request for {size} ({size})", {requested, requested}}});
  add(all, hinting(fatal(Trouble::host_memory, kJax)),
      {{"RESOURCE_EXHAUSTED: Out of memory allocating {size}", {requested}}});
  add(all, graded(Gravity::suspect, Trouble::bfc_pool),
      {"ResourceExhaustedError", "RESOURCE_EXHAUSTED", "Resource exhausted"});
  add(all, hinting(graded(Gravity::suspect, Trouble::bfc_pool, kTensorFlow)),
      {"MaxAllocSize:", {"Sum Total of in-use chunks: {size}", {pool_in_use_aside}}});
  add(all, hinting(fatal(Trouble::library_failure, kTensorFlow)),
      {"Failed to get convolution algorithm", "Blas GEMM launch failed", "Blas SGEMM launch failed",
       "Blas xGEMM launch failed", "No algorithm worked", "DNN library is not found",
       "DNN library initialization failed"});
  add(all, hinting(fatal(Trouble::driver, kTensorFlow)), {"Loaded runtime CuDNN library"});

  // A pool that the driver refuses asks again for less, and a convolution does without workspace.
  add(all, hinting(graded(Gravity::retried, Trouble::retried_allocation, kTensorFlow)),
      {{"failed to allocate {n}{text}({size}) from device", {requested}},
       {"algorithm_picker.cc:{n}] {text} Failed to allocate request for {size}", {requested}}});
  add(all, hinting(graded(Gravity::retried, Trouble::host_memory, kTensorFlow)),
      {{"failed to alloc {size} on host", {requested}},
       {"could not allocate pinned host memory of size: {count}", {requested}}});
  add(all, hinting(graded(Gravity::harmless, Trouble::harmless_warning, kTensorFlow)),
      {"ran out of memory trying to allocate {size} with freed_by_count",
       "ran out of memory trying to allocate {size}. The caller",
       "Allocation of {n} exceeds {n}% of", "Garbage collection: deallocate free memory regions"});
  add(all, graded(Gravity::retried, Trouble::driver),
      {"failed call to cuInit: CUDA_ERROR_NO_DEVICE",
       "failed call to cuInit: {text} no CUDA-capable device is detected"});

  add(all, {},
      {{"Limit: {count}", {pool_limit}},
       {"InUse: {count}", {pool_in_use}},
       "MaxInUse:",
       "Chunks in use:",
       {"Total bytes in pool: {count} {again}memory", {pool_size}},
       {"Total size in pool: {size}", {pool_size}},
       {"total_region_allocated_bytes_: {count} {again}memory", {pool_size}},
       {"memory_limit_: {count} available", {pool_limit_aside}},
       {"total allocation: {size}", {program_need}},
       {"device:GPU:{n} with {size} memory", {announced_limit}},
       {"XLA backend allocating {size} on device", {announced_limit}},
       {"XLA backend will use up to {size} on device", {announced_limit}},
       {"totalMemory: {size} freeMemory: {size}", {total_at_start, free_at_start}},
       {"Total memory: {size} Free memory: {size}", {total_at_start, free_at_start}},
       {"Can't reduce memory use below {size} {text} only reduced to {size}",
        {compiler_budget, compiler_need}}});
  add(all, {.clue = Clue::report_heading}, {"Stats:"});
  add(all, {.clue = Clue::host_allocator},
      {"_host_bfc", "Allocator (cpu", "Allocator (mklcpu", "by allocator cpu",
       "by allocator mklcpu"});
  add(all, {.clue = Clue::gpu_allocator}, {"GPU_{n}_bfc"});
  add(all, {.framework = kTensorFlow},
      {"tensorflow", "external/local_xla", "external/local_tsl", "/job:localhost"});
  add(all, {.framework = kJax},
      {"jaxlib", "/jax/", "jax._src", "XlaRuntimeError", "JaxRuntimeError", "external/xla",
       "external/tsl", "org_tensorflow/tensorflow", "Execution of replica"});
}

void add_caffe_and_darknet(Phrases& all) {
  using enum Quantity;
  constexpr auto kCaffe = LogFramework::caffe;
  constexpr auto kDarknet = LogFramework::darknet;
  add(all, hinting(fatal(Trouble::device, kCaffe)), {"cudaSuccess (2 vs"});
  add(all, fatal(Trouble::device, kCaffe),
      {{"Failed to allocate {size} on device {n}. Total memory: {count}, Free: {count}",
        {requested, capacity, free}}});
  add(all, fatal(Trouble::host_memory, kCaffe),
      {{"host allocation of size {count} failed", {requested}}});
  add(all, fatal(Trouble::size_overflow, kCaffe), {"blob size exceeds INT_MAX"});
  add(all, hinting(graded(Gravity::suspect, Trouble::unknown_error, kCaffe)),
      {"cudaSuccess ({n} vs", "_STATUS_SUCCESS ({n} vs"});
  add(all, {.framework = kCaffe},
      {"caffe::", "syncedmem.",
       "caffe.cpp:", "solver.cpp:", "net.cpp:", "_layer.cpp:", "_layer.cu:"});
  add(all, {.clue = Clue::validating, .framework = kCaffe},
      {"Testing net", "Solver<>::Test", "Solver::Test"});
  add(all, {.clue = Clue::training}, {"Test net output", "Train net output", "avg loss", "avg, "});

  // This advice is printed whatever made cudaMalloc fail.
  add(all, graded(Gravity::suspect, Trouble::device, kDarknet), {"Try to set subdivisions="});
  add(all, in_this_case(hinting(fatal(Trouble::device, kDarknet))),
      {"CUDA Error: out of memory", "Cuda malloc failed"});
  add(all, in_this_case(hinting(fatal(Trouble::host_memory, kDarknet))),
      {"Calloc error", "Malloc error", "Realloc error", "out of CPU RAM"});
  add(all, {.framework = kDarknet},
      {"darknet:",
       "dark_cuda.c",
       "src/cuda.c",
       "CUDA status Error",
       "layer filters size",
       {"Need memory: {n}, available: {count}", {last_free}},
       {"mini_batch = {count}, batch = {count},", {mini_batch, batch}}});
  add(all, in_this_case(hinting({.framework = kDarknet})), {"CUDA Error{again}:", "cuDNN Error:"});
  add(all, in_this_case({.clue = Clue::resizing}),
      {{"Resizing {count}", {resized_side}},
       {"Resizing, random_coef = {n} {count} x", {resized_side}}});
  add(all, {.clue = Clue::first_layer}, {"input output 0 {again}CUDA Error"});
  add(all, {.clue = Clue::validating, .framework = kDarknet}, {"calculation mAP (mean average"});
}

void add_onnx_runtime(Phrases& all) {
  using enum Quantity;
  constexpr auto kRuntime = LogFramework::onnxruntime;
  add(all, fatal(Trouble::arena, kRuntime),
      {"Failed to allocate memory for requested buffer",
       {"Failed to allocate memory for requested buffer of size {count}", {requested}}});
  add(all, fatal(Trouble::arena_limit, kRuntime),
      {{"Available memory of {count} is smaller", {free}},
       {"Available memory of {count} is smaller than requested bytes of {count}",
        {free, requested}}});
  add(all, hinting(fatal(Trouble::device, kRuntime)), {"CUDA failure 2:"});
  add(all, {.framework = kRuntime}, {"onnxruntime", "BFCArena", "Non-zero status code returned"});
}

void add_cuda_and_its_libraries(Phrases& all) {
  add(all, fatal(Trouble::device),
      {"CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation", "error=2 : out of memory",
       "std::bad_alloc: out_of_memory", "GPU out of memory", "driver error: out of memory",
       "cudaMalloc failed", "thrust::system::detail::bad_alloc", "rmm::bad_alloc",
       "rmm::out_of_memory", "Maximum pool size exceeded"});
  add(all, in_this_case(fatal(Trouble::device)), {"CUDA error: out of memory"});
  add(all, with_clue(Clue::error_code, fatal(Trouble::device)),
      {"cuda execution failed with error {count}", "cuda failed with error {count}",
       "CUDA error {count}", "CUDA error code {count}", "CUDA error: {count}"});
  add(all, on(Accelerator::amd, fatal(Trouble::device)),
      {"hipErrorOutOfMemory", "hipErrorMemoryAllocation", "HIP error: out of memory",
       "ROCm error: out of memory"});
  add(all, on(Accelerator::intel, fatal(Trouble::device)), {"_ERROR_OUT_OF_DEVICE_MEMORY"});
  add(all, fatal(Trouble::library),
      {"CUDNN_STATUS_ALLOC_FAILED", "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
       "CUBLAS_STATUS_ALLOC_FAILED", "CUSOLVER_STATUS_ALLOC_FAILED", "CUSPARSE_STATUS_ALLOC_FAILED",
       "CUFFT_ALLOC_FAILED", "CURAND_STATUS_ALLOCATION_FAILED", "resource allocation failed"});
  add(all, fatal(Trouble::library_failure),
      {"_STATUS_NOT_INITIALIZED", "_STATUS_INTERNAL_ERROR", "_STATUS_EXECUTION_FAILED",
       "_STATUS_MAPPING_ERROR", "CUFFT_INTERNAL_ERROR", "busy or unavailable"});
  add(all, fatal(Trouble::host_memory), {"_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED"});
  add(all, fatal(Trouble::bad_access),
      {"illegal memory access", "CUDA_ERROR_ILLEGAL_", "cudaErrorIllegalAddress",
       "misaligned address", "device-side assert triggered", "unspecified launch failure",
       "CUDA_ERROR_LAUNCH_FAILED", "illegal instruction was encountered"});
  add(all, fatal(Trouble::wrong_architecture),
      {"invalid device function", "no kernel image is available", "CUDA_ERROR_NO_BINARY_FOR_GPU",
       "_STATUS_ARCH_MISMATCH", "compiled with an unsupported toolchain",
       "CUDA_ERROR_INVALID_PTX"});
  add(all, fatal(Trouble::bad_argument),
      {"_STATUS_BAD_PARAM", "_STATUS_NOT_SUPPORTED", "_STATUS_INVALID_VALUE",
       "invalid configuration argument", "too many resources requested for launch",
       "out of resource: shared memory"});
  add(all, graded(Gravity::suspect, Trouble::bad_argument), {": invalid argument"});
  add(all, fatal(Trouble::driver),
      {"driver version is insufficient", "no CUDA-capable device is detected",
       "invalid device ordinal", "Found no NVIDIA driver", "No CUDA GPUs are available",
       "_STATUS_VERSION_MISMATCH", "_STATUS_SUBLIBRARY_"});
  add(all, fatal(Trouble::hardware),
      {"uncorrectable ECC error", "CUDA_ERROR_ECC_UNCORRECTABLE", "fallen off the bus",
       "launch timed out", "CUDA_ERROR_LAUNCH_TIMEOUT"});
}

void add_other_frameworks(Phrases& all) {
  using enum Quantity;
  add(all, of_another_framework(fatal(Trouble::device)),
      {"Out of memory error on GPU", "cupy.cuda.memory.OutOfMemoryError"});
  add(all, of_another_framework({}), {"paddle", "cupy", "mxnet", "mindspore", "ggml", "[TRT]"});
  add(all, {.clue = Clue::gpu_library},
      {"MinkowskiEngine", "spconv", "thrust::", "/rmm/", "rmm::", "cudf", "cuml", "cugraph"});
  add(all, fatal(Trouble::reservation),
      {{"Free memory on device {text}({part}/{size}) on startup {text} utilization ({n}, {size})",
        {free, capacity, requested}},
       "No available memory for the cache blocks",
       "tokens that can be stored in KV cache",
       {"larger than the available KV cache memory ({size})", {free}}});
}

/// Words that mean something only beside an error.
void add_surroundings(Phrases& all) {
  using enum Quantity;
  add(all, {},
      {{"allocate {size}", {requested}},
       {"allocating {size}", {requested}},
       {"allocation of {size}", {requested}},
       {"allocation of size {count}", {requested}},
       {"buffer of size {count}", {requested}},
       {"requested {size}", {requested}},
       {"requested: {size}", {requested}},
       {"Requested amount of GPU memory ({size})", {requested}},
       {"allocated so far: {size}", {reserved}},
       {"available memory is only {size}", {free}},
       {"available: {size}", {free}},
       {"free: {size}", {free}}});
  add(all, {.clue = Clue::pinning},
      {"pin_memory=True", "pin_memory(", "pin memory thread", "pinned memory", "pinned host",
       "page-locked", "HostAlloc", "MallocHost", "HostMalloc", "HostRegister"});
  add(all, {.clue = Clue::goes_on},
      {"warning", "retrying", "skipping", "falling back", "fall back", "using CPU", "to CPU",
       "to recover"});
  add(all, {.clue = Clue::speaks_of_memory}, {"memory", "VRAM", "GPU RAM"});
}

void add_any_program(Phrases& all) {
  // Running text may only mention these words; a message ends with them.
  add(all, ending_a_line(fatal(Trouble::somewhere)), {"out of memory"});
  add(all, graded(Gravity::suspect, Trouble::somewhere),
      {"out of memory", "OutOfMemoryError", "KV cache memory", "CUDA OOM", "insufficient memory",
       "not enough memory", "not enough GPU memory"});
  add(all, fatal(Trouble::host_memory),
      {"Out of memory: Kill",
       "oom-kill",
       "oom_kill event",
       "OOMKilled",
       "task {n}: Out Of Memory",
       "Exceeded job memory limit",
       "[Errno 12]",
       "paging file is too small",
       {"Unable to allocate {size} for an array", {Quantity::requested}}});
  add(all, in_this_case(graded(Gravity::suspect, Trouble::host_memory)),
      {"MemoryError", "std::bad_alloc", "bad allocation"});
  add(all, ending_a_line(in_this_case(graded(Gravity::suspect, Trouble::host_memory))), {"Killed"});
  add(all, in_this_case(graded(Gravity::exception, Trouble::program_error)),
      {"ValueError:", "TypeError:", "KeyError:", "IndexError:", "AttributeError:", "NameError:",
       "ImportError:", "NotFoundError:", "InvalidArgumentError:", "No space left on device"});
  add(all, {.clue = Clue::validating},
      {"line {n}, in validat", "line {n}, in evaluat", "line {n}, in eval_", "line {n}, in test"});
}

}  // namespace

const std::vector<Phrase>& log_vocabulary() {
  static const Phrases phrases = [] {
    Phrases all;
    add_pytorch(all);
    add_tensorflow_and_jax(all);
    add_caffe_and_darknet(all);
    add_onnx_runtime(all);
    add_cuda_and_its_libraries(all);
    add_other_frameworks(all);
    add_any_program(all);
    add_surroundings(all);
    return all;
  }();
  return phrases;
}

}  // namespace oombench::readers
