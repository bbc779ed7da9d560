#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/engine/device/device.hpp"

namespace oombench::engine {

struct Block;

/// With no requested bytes, it stands for a slot that has no memory.
struct Allocation {
  Address address = 0;
  Bytes requested_bytes = 0;
  Block* block = nullptr;  ///< A caching allocator's own handle.
};

/// Fills a slot with memory of one of a list of sizes, or frees it.
struct PoolRequest {
  static constexpr std::uint32_t kFree = ~0U;
  std::uint32_t slot = 0;
  std::uint32_t size_index = kFree;

  bool operator==(const PoolRequest&) const = default;
};

/// One piece of a pool: the lengths of its stretches, in use and free by turns. The first may be 0.
using SegmentLayout = std::vector<Bytes>;

/// A byte count that remembers its highest value.
class Gauge {
 public:
  void add(Bytes bytes) {
    current_ += bytes;
    recent_peak_ = std::max(recent_peak_, current_);
  }
  void remove(Bytes bytes) { current_ -= bytes; }
  [[nodiscard]] Bytes current() const { return current_; }
  [[nodiscard]] Bytes peak() const { return std::max(earlier_peak_, recent_peak_); }
  /// The highest value since the last call.
  Bytes take_recent_peak() {
    earlier_peak_ = peak();
    return std::exchange(recent_peak_, current_);
  }

 private:
  Bytes current_ = 0;
  Bytes recent_peak_ = 0;
  Bytes earlier_peak_ = 0;
};

struct AllocatorStats {
  Gauge requested;  ///< What callers asked for.
  Gauge allocated;  ///< What they were given: with rounding, and tails too small to split off.
  Gauge reserved;   ///< What was taken from the device.
  std::int64_t events = 0;  ///< Allocations that succeeded, and frees.
  std::int64_t device_mallocs = 0;
  std::int64_t device_frees = 0;
  std::uint64_t address_hash = 14695981039346656037ULL;  ///< FNV-1a over each address >> 8.
};

/// A policy for serving tensors from a device, on one stream. It gives nothing back when it is
/// destroyed: a device lasts for one trial.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  virtual ~Allocator() = default;

  /// `bytes` is at least 1. Nothing means out of memory, after which the allocator still works.
  std::optional<Allocation> allocate(Bytes bytes) {
    Allocation allocation;
    return fill(*this, allocation, bytes) ? std::optional(allocation) : std::nullopt;
  }

  void free(Allocation allocation) { vacate(*this, allocation); }

  /// These do nothing to a slot that is already as they would leave it. False if memory ran out.
  bool fill(Allocation& slot, Bytes bytes) { return fill(*this, slot, bytes); }
  void vacate(Allocation& slot) { vacate(*this, slot); }

  /// Fills and vacates in turn, and returns how many requests came before one that failed. A final
  /// class overrides this with `serve_as`, so that its whole policy is inlined into the loop.
  virtual std::size_t serve(std::span<const PoolRequest> requests, const Bytes* sizes,
                            Allocation* slots) {
    return serve_as(*this, requests, sizes, slots);
  }

  /// Promises that the allocation will never be freed.
  virtual void abandon(const Allocation& /*allocation*/) {}

  /// Gives the device back whatever unused memory it can take.
  virtual void empty_cache() {}
  /// The largest request that could be served without asking the device.
  [[nodiscard]] virtual Bytes largest_free_block() const { return 0; }

  /// By address. Empty without a pool that can be looked into.
  [[nodiscard]] virtual std::vector<SegmentLayout> layout() const { return {}; }

  [[nodiscard]] const AllocatorStats& stats() const { return stats_; }
  AllocatorStats& stats() { return stats_; }

  /// Appends all that decides where later requests go, with addresses reduced to their order.
  virtual void fingerprint(Fingerprint& into) const = 0;

 protected:
  /// Sets the address and the block, or returns false.
  virtual bool place(Allocation& allocation) = 0;
  virtual void release(const Allocation& allocation) = 0;

  /// Has the effect of `place` and then `release`. A pool can do that without cutting a block.
  virtual bool place_and_release(Allocation& allocation) {
    if (!place(allocation)) return false;
    release(allocation);
    return true;
  }

  template <typename Self>
  static std::size_t serve_as(Self& self, std::span<const PoolRequest> requests, const Bytes* sizes,
                              Allocation* slots) {
    for (std::size_t at = 0; at < requests.size(); ++at) {
      const PoolRequest request = requests[at];
      Allocation& slot = slots[request.slot];
      if (request.size_index == PoolRequest::kFree) {
        vacate(self, slot);
      } else if (at + 1 < requests.size() && requests[at + 1] == PoolRequest{request.slot} &&
                 slot.requested_bytes == 0) {
        // The next request frees it again, as with a convolution's workspace.
        if (!fill_and_vacate(self, sizes[request.size_index])) [[unlikely]]
          return at;
        ++at;
      } else if (!fill(self, slot, sizes[request.size_index])) [[unlikely]] {
        return at;
      }
    }
    return requests.size();
  }

  AllocatorStats stats_;

 private:
  template <typename Self>
  static bool fill(Self& self, Allocation& slot, Bytes bytes) {
    if (bytes <= 0 || slot.requested_bytes != 0) [[unlikely]]
      return true;
    slot.requested_bytes = bytes;
    if (!self.place(slot)) [[unlikely]] {
      slot.requested_bytes = 0;
      return false;
    }
    self.count_placed(slot);
    return true;
  }

  template <typename Self>
  static bool fill_and_vacate(Self& self, Bytes bytes) {
    if (bytes <= 0) return true;
    Allocation allocation{.requested_bytes = bytes};
    if (!self.place_and_release(allocation)) [[unlikely]]
      return false;
    self.count_placed(allocation);
    self.count_released(allocation);
    return true;
  }

  template <typename Self>
  static void vacate(Self& self, Allocation& slot) {
    if (slot.requested_bytes == 0) [[unlikely]]
      return;
    self.count_released(slot);
    self.release(slot);
    slot.requested_bytes = 0;
  }

  void count_placed(const Allocation& allocation) {
    stats_.requested.add(allocation.requested_bytes);
    stats_.address_hash ^= static_cast<std::uint64_t>(allocation.address) >> 8U;
    stats_.address_hash *= 1099511628211ULL;
    ++stats_.events;
  }

  void count_released(const Allocation& allocation) {
    stats_.requested.remove(allocation.requested_bytes);
    ++stats_.events;
  }
};

}  // namespace oombench::engine
