// cuDNN's graph API. The real library validates and plans, with a description of the card in place
// of each handle. Only execution is ours.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "harness/engine/device/cudnn_description.hpp"
#include "tests/cuda_double/cudnn_records.hpp"
#include "tests/cuda_double/machine.hpp"

using namespace cuda_double;

struct cudnnContext {};

// It is found as any library is, so LD_LIBRARY_PATH can name another release after the double.
void* cuda_double::real_symbol(const std::string& library, const char* name) {
  static std::map<std::string, void*> loaded;
  void*& handle = loaded[library];
  if (handle == nullptr) handle = ::dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) handle = ::dlopen((REAL_CUDNN_FOLDER "/" + library).c_str(), RTLD_NOW);
  void* symbol = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (symbol == nullptr) violation(std::string("the real cuDNN lacks ") + name);
  return symbol;
}

namespace {

#define REAL(function) \
  reinterpret_cast<decltype(&(function))>(real_symbol("libcudnn_graph.so.9", #function))

std::map<cudnnBackendDescriptor_t, std::shared_ptr<Record>> records;

Record& record_of(cudnnBackendDescriptor_t descriptor) {
  const auto found = records.find(descriptor);
  if (found == records.end()) violation("a cuDNN descriptor is used that is not alive");
  return *found->second;
}

std::optional<cudnnStatus_t> injected(std::string_view call) {
  const auto status = injected_failure(call);
  return status ? std::optional(static_cast<cudnnStatus_t>(*status)) : std::nullopt;
}

cudnnStatus_t describe_card(cudnnBackendDescriptor_t device, std::int64_t capability) {
  const std::string json = oombench::engine::cudnn_description_of(
      {.compute_capability = static_cast<int>(capability),
       .total_bytes = Memory::total_bytes(),
       .multiprocessors = static_cast<int>(number_setting("multiprocessors", 82))},
      CUDART_VERSION);
  return REAL(cudnnBackendSetAttribute)(device, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION,
                                        CUDNN_TYPE_CHAR, std::ssize(json), json.data());
}

cudnnStatus_t attach_card(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name) {
  static cudnnBackendDescriptor_t card = [] {
    cudnnBackendDescriptor_t device = nullptr;
    REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, &device);
    describe_card(device, number_setting("plans_as", number_setting("capability", 86)));
    REAL(cudnnBackendFinalize)(device);
    return device;
  }();
  return REAL(cudnnBackendSetAttribute)(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &card);
}

std::size_t size_of(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR: return 1;
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_VOID_PTR:
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_BACKEND_DESCRIPTOR: return 8;
    default: return 4;
  }
}

}  // namespace

size_t cudnnGetVersion() { return number_setting("cudnn", REAL(cudnnGetVersion)()); }
size_t cudnnGetCudartVersion() { return REAL(cudnnGetCudartVersion)(); }
const char* cudnnGetErrorString(cudnnStatus_t status) { return REAL(cudnnGetErrorString)(status); }
void cudnnGetLastErrorString(char* message, size_t max_size) {
  REAL(cudnnGetLastErrorString)(message, max_size);
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  static cudnnContext context;
  *handle = &context;
  return injected("cudnnCreate")
      .value_or(memory().take(8 << 20) ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_INTERNAL_ERROR);
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t /*handle*/) { return CUDNN_STATUS_SUCCESS; }

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t descriptorType,
                                           cudnnBackendDescriptor_t* descriptor) {
  if (const auto status = injected("cudnnBackendCreateDescriptor")) return *status;
  const cudnnStatus_t status = REAL(cudnnBackendCreateDescriptor)(descriptorType, descriptor);
  if (status == CUDNN_STATUS_SUCCESS)
    records[*descriptor] = std::make_shared<Record>(Record{.type = descriptorType});
  return status;
}

cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t descriptor) {
  if (records.erase(descriptor) == 0) violation("a cuDNN descriptor is destroyed twice");
  return REAL(cudnnBackendDestroyDescriptor)(descriptor);
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t elementCount, const void* arrayOfElements) {
  if (const auto status = injected("cudnnBackendSetAttribute")) return *status;
  Record& record = record_of(descriptor);
  const auto* bytes = static_cast<const char*>(arrayOfElements);
  record.values[attributeName].assign(bytes, bytes + elementCount * size_of(attributeType));
  if (attributeType == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    record.parts[attributeName] =
        records.at(record.get<cudnnBackendDescriptor_t>(attributeName).at(0));
  }
  switch (attributeName) {
    case CUDNN_ATTR_OPERATIONGRAPH_HANDLE: return CUDNN_STATUS_SUCCESS;
    case CUDNN_ATTR_EXECUTION_PLAN_HANDLE:
      return attach_card(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
    case CUDNN_ATTR_DEVICEPROP_DEVICE_ID:
      return describe_card(descriptor, number_setting("capability", 86));
    default:
      return REAL(cudnnBackendSetAttribute)(descriptor, attributeName, attributeType, elementCount,
                                            arrayOfElements);
  }
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t descriptor) {
  if (const auto status = injected("cudnnBackendFinalize")) return *status;
  Record& record = record_of(descriptor);
  if (record.type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR &&
      record.parts.at(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)
          ->values.contains(CUDNN_ATTR_OPERATIONGRAPH_HANDLE)) {
    attach_card(descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
  }
  const cudnnStatus_t status = REAL(cudnnBackendFinalize)(descriptor);
  if (status != CUDNN_STATUS_SUCCESS || record.type != CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
    return status;
  std::int64_t count = 0;
  return REAL(cudnnBackendGetAttribute)(descriptor, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
                                        CUDNN_TYPE_INT64, 1, &count, &record.workspace_bytes);
}

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t descriptor,
                                       cudnnBackendAttributeName_t attributeName,
                                       cudnnBackendAttributeType_t attributeType,
                                       int64_t requestedElementCount, int64_t* elementCount,
                                       void* arrayOfElements) {
  if (const auto status = injected("cudnnBackendGetAttribute")) return *status;
  // An engine configuration belongs to the graph whose heuristics filled it in.
  for (std::int64_t i = 0;
       attributeName == CUDNN_ATTR_ENGINEHEUR_RESULTS && i < requestedElementCount; ++i) {
    record_of(static_cast<cudnnBackendDescriptor_t*>(arrayOfElements)[i]).parts =
        record_of(descriptor).parts;
  }
  return REAL(cudnnBackendGetAttribute)(descriptor, attributeName, attributeType,
                                        requestedElementCount, elementCount, arrayOfElements);
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t executionPlan,
                                  cudnnBackendDescriptor_t variantPack) {
  if (handle == nullptr) return CUDNN_STATUS_BAD_PARAM_NULL_POINTER;
  if (sticky_error() != 0) return CUDNN_STATUS_EXECUTION_FAILED_CUDART;
  if (const auto status = injected("cudnnBackendExecute")) return *status;
  return execute_plan(record_of(executionPlan), record_of(variantPack));
}
