// The card's memory, which is the simulator's. It holds no values.

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "harness/engine/device/simulated_device.hpp"
#include "harness/pytorch/virtual_card/library.hpp"

namespace oombench::virtual_card {
namespace {

using engine::Address;

constexpr Address kLowest = engine::kFirstAscendingAddress;
constexpr Address kHighest = engine::kFirstDescendingAddress;
constexpr Bytes kPageBytes = 2 * kMiB;
constexpr std::size_t kLargestKeptUpload = 64 * kMiB;

struct Memory {
  std::mutex mutex;
  engine::SimulatedDevice device{setup()};
  std::map<Address, Bytes> live;
};

Memory& memory() {
  static auto* const one = new Memory;
  return *one;
}

/// What the next read of one number from the card gets, or -1.
thread_local std::int64_t next_count = -1;
thread_local std::vector<char> last_upload;
thread_local int last_error = kSuccess;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

bool is_on_card(const void* pointer) {
  const auto address = reinterpret_cast<Address>(pointer);
  return address >= kLowest && address < kHighest;
}

Address in_range(Address address, Bytes bytes) {
  if (address < kLowest || address + bytes > kHighest)
    refuse("a trial that allocates more than 48 TiB in all");
  return address;
}

int copy(void* to, const void* from, std::size_t bytes) {
  const bool is_read = is_on_card(from) && !is_on_card(to);
  if (is_read && next_count >= 0 && (bytes == 4 || bytes == 8)) {
    const std::int64_t count = std::exchange(next_count, -1);
    return bytes == 4 ? give(static_cast<int*>(to), count)
                      : give(static_cast<std::int64_t*>(to), count);
  }
  if (is_read) {
    std::memset(to, 0, bytes);
  } else if (!is_on_card(to)) {
    std::memmove(to, from, bytes);
  } else if (!is_on_card(from)) {
    last_upload.resize(bytes <= kLargestKeptUpload ? bytes : 0);
    std::copy_n(static_cast<const char*>(from), last_upload.size(), last_upload.begin());
  }
  return kSuccess;
}

}  // namespace

/// For shadow.py: copies out what this thread sent to the card last. Gives 0 unless it was `bytes`
/// long, and was kept.
OOMBENCH_CALL oombench_last_upload(char* values, std::size_t bytes) {
  if (bytes != last_upload.size()) return 0;
  std::copy(last_upload.begin(), last_upload.end(), values);
  return 1;
}

/// For shadow.py: the count that a kernel would have left for the host. -1 withdraws it.
OOMBENCH_CALL oombench_answer_count(std::int64_t count) { return give(&next_count, count); }

// NOLINTBEGIN(readability-identifier-naming)
OOMBENCH_CALL cudaMalloc(void** pointer, Bytes bytes) {
  *pointer = nullptr;
  if (bytes == 0) return kSuccess;
  const std::scoped_lock lock(memory().mutex);
  const auto address = memory().device.allocate(bytes);
  if (!address) return last_error = kOutOfMemory;
  memory().live[in_range(*address, bytes)] = bytes;
  return give(pointer, pointer_to(*address));
}

OOMBENCH_CALL cudaFree(Address address) {
  constexpr int kInvalidValue = 1;
  if (address == 0) return kSuccess;
  const std::scoped_lock lock(memory().mutex);
  const auto freed = memory().live.extract(address);
  if (freed.empty()) return last_error = kInvalidValue;
  memory().device.free(address, freed.mapped());
  return kSuccess;
}

OOMBENCH_CALL cudaMemGetInfo(Bytes* free, Bytes* total) {
  const std::scoped_lock lock(memory().mutex);
  give(free, memory().device.free_bytes());
  return give(total, setup().total_bytes());
}

OOMBENCH_CALL cudaGetLastError() { return std::exchange(last_error, kSuccess); }
OOMBENCH_CALL cudaPeekAtLastError() { return last_error; }

OOMBENCH_CALL cudaMemcpy(void* to, const void* from, std::size_t bytes) {
  return copy(to, from, bytes);
}
OOMBENCH_CALL cudaMemcpyAsync(void* to, const void* from, std::size_t bytes) {
  return copy(to, from, bytes);
}
OOMBENCH_NO_EFFECT(cudaMemset)
OOMBENCH_NO_EFFECT(cudaMemsetAsync)

OOMBENCH_CALL cudaHostAlloc(void** pointer, std::size_t bytes) {
  return ::posix_memalign(pointer, 4096, bytes) == 0 ? kSuccess : last_error = kOutOfMemory;
}
OOMBENCH_CALL cudaFreeHost(void* pointer) {
  std::free(pointer);  // NOLINT(cppcoreguidelines-no-malloc)
  return kSuccess;
}

/// cudaPointerAttributes begins with the kind of memory and the device's number.
OOMBENCH_CALL cudaPointerGetAttributes(int* attributes, const void* pointer) {
  constexpr int kUnregistered = 0;
  constexpr int kDevice = 2;
  give(attributes, is_on_card(pointer) ? kDevice : kUnregistered);
  return give(attributes + 1, 0);
}

// Expandable segments. The handle of a piece of memory is its size.
OOMBENCH_CALL cuMemGetAllocationGranularity(Bytes* bytes) { return give(bytes, kPageBytes); }
OOMBENCH_CALL cuMemAddressReserve(Address* address, Bytes bytes) {
  const std::scoped_lock lock(memory().mutex);
  return give(address, in_range(memory().device.reserve(bytes), bytes));
}
OOMBENCH_CALL cuMemAddressFree(Address address, Bytes bytes) {
  const std::scoped_lock lock(memory().mutex);
  memory().device.unreserve(address, bytes);
  return kSuccess;
}
OOMBENCH_CALL cuMemCreate(Bytes* handle, Bytes bytes) {
  const std::scoped_lock lock(memory().mutex);
  return memory().device.map(0, bytes, kPageBytes) ? give(handle, bytes) : kOutOfMemory;
}
OOMBENCH_CALL cuMemRelease(Bytes handle) {
  const std::scoped_lock lock(memory().mutex);
  memory().device.unmap(0, handle);
  return kSuccess;
}
OOMBENCH_NO_EFFECT(cuMemUnmap)
OOMBENCH_NO_EFFECT(cuMemMap)
OOMBENCH_NO_EFFECT(cuMemSetAccess)
// NOLINTEND(readability-identifier-naming)

}  // namespace oombench::virtual_card
