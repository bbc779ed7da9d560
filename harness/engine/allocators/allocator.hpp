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
  /// FNV-1a over each address >> 8. Whoever will not read it may reset it, and saves its cost.
  std::optional<std::uint64_t> address_hash = 14695981039346656037ULL;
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
    return fill(allocation, bytes) ? std::optional(allocation) : std::nullopt;
  }

  void free(Allocation allocation) { vacate(allocation); }

  /// These do nothing to a slot that is already as they would leave it. False if memory ran out.
  bool fill(Allocation& slot, Bytes bytes) {
    if (!needs_filling(slot, bytes)) return true;
    if (!fill(*this, slot, bytes)) return false;
    ++stats_.events;
    return true;
  }
  void vacate(Allocation& slot) {
    if (slot.requested_bytes == 0) return;
    vacate(*this, slot);
    ++stats_.events;
  }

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
    // It is cheaper to count the few requests that have no effect than all the others.
    std::int64_t without_effect = 0;
    auto at = requests.begin();
    for (; at != requests.end(); ++at) {
      Allocation& slot = slots[at->slot];
      if (at->size_index == PoolRequest::kFree) {
        if (slot.requested_bytes == 0) [[unlikely]]
          ++without_effect;
        else
          vacate(self, slot);
      } else if (const Bytes bytes = sizes[at->size_index]; !needs_filling(slot, bytes))
          [[unlikely]] {
        ++without_effect;
      } else if (at + 1 != requests.end() && at[1] == PoolRequest{at->slot}) {
        // The next request frees it again, as with a convolution's workspace.
        if (!fill_and_vacate(self, bytes)) [[unlikely]]
          break;
        ++at;
      } else if (!fill(self, slot, bytes)) [[unlikely]] {
        break;
      }
    }
    self.stats_.events += at - requests.begin() - without_effect;
    return at - requests.begin();
  }

  AllocatorStats stats_;

 private:
  static bool needs_filling(const Allocation& slot, Bytes bytes) {
    return bytes > 0 && slot.requested_bytes == 0;
  }

  // These three leave it to the caller to look at the slot first, and to count the events.
  template <typename Self>
  static bool fill(Self& self, Allocation& slot, Bytes bytes) {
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
    Allocation allocation{.requested_bytes = bytes};
    if (!self.place_and_release(allocation)) [[unlikely]]
      return false;
    self.count_placed(allocation);
    self.stats_.requested.remove(bytes);
    return true;
  }

  template <typename Self>
  static void vacate(Self& self, Allocation& slot) {
    self.stats_.requested.remove(slot.requested_bytes);
    self.release(slot);
    slot.requested_bytes = 0;
  }

  void count_placed(const Allocation& allocation) {
    stats_.requested.add(allocation.requested_bytes);
    if (auto& hash = stats_.address_hash) [[unlikely]]
      hash = (*hash ^ (static_cast<std::uint64_t>(allocation.address) >> 8U)) * 1099511628211ULL;
  }
};

}  // namespace oombench::engine
