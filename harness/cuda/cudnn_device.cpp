#include "harness/cuda/cudnn_device.hpp"

#include <fmt/core.h>

#include "harness/base/errors.hpp"

namespace oombench {
namespace {

struct Multiprocessor {
  int shared_kib;  ///< The most that one block can ask for.
  int threads;
  int blocks;
};

/// From the CUDA Programming Guide's table of compute capabilities.
Multiprocessor multiprocessor_of(int capability) {
  if (capability < 70) return {48, 2048, 32};
  if (capability < 75) return {96, 2048, 32};
  if (capability == 75) return {64, 1024, 16};
  if (capability == 80) return {163, 2048, 32};
  if (capability < 89) return {99, 1536, 16};
  if (capability == 89 || capability >= 120) return {99, 1536, 24};
  return {227, 2048, 32};
}

}  // namespace

void require_recent_cudnn() {
  if (cudnnGetVersion() < 90800) {
    throw Inconclusive(
        fmt::format("cuDNN 9.8 or later is needed, and version {} was loaded", cudnnGetVersion()));
  }
  // cuDNN's library has one name for every version of CUDA.
  if (const std::size_t major = cudnnGetCudartVersion() / 1000; major != CUDART_VERSION / 1000) {
    throw Inconclusive(
        fmt::format("the cuDNN that was loaded is for CUDA {}, and this worker is for CUDA {}",
                    major, CUDART_VERSION / 1000));
  }
}

// Such a library still plans for the card, and then fails at execution as it would on a broken one.
void require_cudnn_that_runs_on(int compute_capability) {
  if (compute_capability < 75 && cudnnGetVersion() >= 91100) {
    throw Inconclusive(
        fmt::format("a card before Turing needs cuDNN 9.10 at most, and version {} was loaded; "
                    "--libs-from can name a Python that has 'nvidia-cudnn-cu12==9.10.*'",
                    cudnnGetVersion()));
  }
}

std::string cudnn_description_of(int device_index) {
  CudnnDescriptor device(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  device.set(CUDNN_ATTR_DEVICEPROP_DEVICE_ID, CUDNN_TYPE_INT32, std::int32_t{device_index});
  device.finalize();
  std::string json(
      device.read(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::span<char>()),
      '\0');
  device.read(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::span(json));
  return json.substr(0, json.find('\0'));
}

std::string cudnn_description_of(const CardProfile& card) {
  if (!card.cudnn_device.empty()) return card.cudnn_device;
  if (card.multiprocessors == 0)
    throw Inconclusive("its profile does not give \"multiprocessors\"");
  const Multiprocessor each = multiprocessor_of(card.compute_capability);
  // Profiles do not hold clock rates or cache size, so those are a typical card's.
  return fmt::format(
      R"({{"deviceVer":{},"multiProcessorCount":{},"totalGlobalMem":{},"driverVer":{},)"
      R"("maxSharedMemoryPerBlockOptin":{},"reservedSharedMemoryPerBlock":{},"maxThreadsPerSM":{},)"
      R"("maxCtasPerSM":{},"maxSharedMemoryPerBlock":49152,"maxRegistersPerSM":65536,)"
      R"("regsPerBlock":65536,"warpSize":32,"maxThreadsPerBlock":1024,"supportCoopLaunch":1,)"
      R"("maxGridSize":[2147483647,65535,65535],"maxBlockSize":[1024,1024,64],)"
      R"("smClockRateKHz":1700000,"memClockRateKHz":5000000,"l2CacheSize":6291456,)"
      R"("cudaDeviceId":0,"pciDeviceId":0,"isTccDriver":0,"deviceName":"simulated"}})",
      card.compute_capability * 10, card.multiprocessors, card.total_bytes, CUDART_VERSION,
      each.shared_kib * 1024, card.compute_capability >= 80 ? 1024 : 0, each.threads, each.blocks);
}

CudnnDescriptor described_device(const std::string& description) {
  CudnnDescriptor device(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  device.set_all(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
                 std::span(description));
  device.finalize();
  return device;
}

std::string planning_identity(const std::string& description) {
  return fmt::format("cuDNN {} for CUDA {} on {}", cudnnGetVersion(), cudnnGetCudartVersion(),
                     description);
}

}  // namespace oombench
