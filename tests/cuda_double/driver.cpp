// The driver's virtual memory calls, which the runtime hands out by name.

#include <cuda.h>

#include "tests/cuda_double/runtime.hpp"

namespace {

using namespace cuda_double;

constexpr std::size_t kGranularity = 2 << 20;

std::map<CUmemGenericAllocationHandle, std::int64_t> created;
std::map<CUdeviceptr, std::size_t> mapped;

char* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CUresult granularity(std::size_t* bytes, const CUmemAllocationProp* /*properties*/,
                     CUmemAllocationGranularity_flags /*option*/) {
  *bytes = kGranularity;
  return CUDA_SUCCESS;
}

CUresult reserve(CUdeviceptr* start, std::size_t bytes, std::size_t /*alignment*/,
                 CUdeviceptr /*hint*/, unsigned long long /*flags*/) {
  if (bytes % kGranularity != 0) return CUDA_ERROR_INVALID_VALUE;
  *start = reinterpret_cast<CUdeviceptr>(map_addresses(static_cast<std::int64_t>(bytes)));
  return CUDA_SUCCESS;
}

CUresult unreserve(CUdeviceptr start, std::size_t bytes) {
  if (mapped.lower_bound(start) != mapped.lower_bound(start + bytes))
    violation("freeing addresses that are still mapped");
  unmap_addresses(pointer_to(start), static_cast<std::int64_t>(bytes));
  return CUDA_SUCCESS;
}

CUresult create(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                const CUmemAllocationProp* properties, unsigned long long /*flags*/) {
  static CUmemGenericAllocationHandle last = 0;
  if (const auto status = injected_failure("cuMemCreate")) return static_cast<CUresult>(*status);
  if (bytes % kGranularity != 0 || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
    return CUDA_ERROR_INVALID_VALUE;
  if (!memory().take(static_cast<std::int64_t>(bytes))) return CUDA_ERROR_OUT_OF_MEMORY;
  created[*handle = ++last] = static_cast<std::int64_t>(bytes);
  return CUDA_SUCCESS;
}

CUresult release(CUmemGenericAllocationHandle handle) {
  const auto entry = created.extract(handle);
  if (!entry) violation("releasing memory that was not created");
  memory().take(-entry.mapped());
  return CUDA_SUCCESS;
}

CUresult map(CUdeviceptr start, std::size_t bytes, std::size_t /*offset*/,
             CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  if (created.at(handle) != static_cast<std::int64_t>(bytes) ||
      !mapped.emplace(start, bytes).second) {
    violation("mapping the wrong size, or over a mapping");
  }
  return CUDA_SUCCESS;
}

CUresult unmap(CUdeviceptr start, std::size_t bytes) {
  const auto page = mapped.extract(start);
  if (!page || page.mapped() != bytes) violation("unmapping what was not mapped as one piece");
  memory().set_page(pointer_to(start), 0);
  return CUDA_SUCCESS;
}

// A mapping cannot be used until this has been called for it.
CUresult set_access(CUdeviceptr start, std::size_t bytes, const CUmemAccessDesc* /*access*/,
                    std::size_t /*count*/) {
  for (CUdeviceptr page = start; page < start + bytes; page += mapped.at(page)) {
    memory().set_page(pointer_to(page), static_cast<std::int64_t>(mapped.at(page)));
  }
  return CUDA_SUCCESS;
}

CUresult device_attribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  if (attribute != CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED)
    violation("unknown driver attribute " + std::to_string(attribute));
  *value = 0;
  return CUDA_SUCCESS;
}

void unknown_function() { violation("an unknown driver function was called"); }

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr,
                                             unsigned int /*cudaVersion*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  const auto entry = [](auto* function) { return reinterpret_cast<void*>(function); };
  const std::map<std::string, void*> functions = {
      {"cuDeviceGetAttribute", entry(device_attribute)},
      {"cuMemGetAllocationGranularity", entry(granularity)},
      {"cuMemAddressReserve", entry(reserve)},
      {"cuMemAddressFree", entry(unreserve)},
      {"cuMemCreate", entry(create)},
      {"cuMemRelease", entry(release)},
      {"cuMemMap", entry(map)},
      {"cuMemUnmap", entry(unmap)},
      {"cuMemSetAccess", entry(set_access)}};
  const bool is_known = functions.contains(symbol);
  if (!is_known && number_setting("defer_unknown", 0) == 0)
    violation(std::string("unknown driver function ") + symbol);
  return call("cudaGetDriverEntryPointByVersion", [&] {
    *funcPtr = is_known ? functions.at(symbol) : entry(unknown_function);
    if (driverStatus != nullptr) *driverStatus = cudaDriverEntryPointSuccess;
    return cudaSuccess;
  });
}
