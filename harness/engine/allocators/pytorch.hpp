#pragma once

#include "harness/engine/allocators/caching.hpp"
#include "harness/engine/allocators/expandable.hpp"
#include "harness/engine/allocators/held.hpp"
#include "harness/engine/allocators/options.hpp"
#include "harness/engine/device/setup.hpp"

namespace oombench::engine {

/// PyTorch's native caching allocator, as of 2.10. Its default policy is the same since 1.6.
class PyTorchAllocator final : public CachingAllocator {
 public:
  /// `limit_bytes` is what a memory fraction allows. Without one, garbage is never collected.
  PyTorchAllocator(Device& device, const PyTorchOptions& options, Bytes total_bytes,
                   std::optional<Bytes> limit_bytes);

  [[gnu::flatten]] std::size_t serve(std::span<const PoolRequest> requests, const Bytes* sizes,
                                     Allocation* slots) override;
  void empty_cache() override;
  void fingerprint(Fingerprint& into) const override;

  /// Gives a new allocator the segments, which come by address, and fills their blocks' slots.
  /// `order` is the device's. Without `with_cache`, what `empty_cache` would free is left out.
  /// False if they do not fit, after which the allocator is spent.
  bool restore(std::span<const HeldSegment> segments, AddressOrder order, bool with_cache,
               Allocation* slots);

 private:
  friend Allocator;
  [[gnu::flatten]] bool place(Allocation& allocation) override;
  bool place_and_release(Allocation& allocation) override;

  [[nodiscard]] Bytes rounded(Bytes bytes) const;
  /// These return a free block that can hold `size`, or null. The first searches the cache, and
  /// then obtains memory from the device.
  Block* block_for(Bytes size);
  Block* search(Bytes size);
  [[gnu::noinline]] Block* obtain(Bytes size);
  Block* grow(Bytes size);

  /// What a request of `size` takes from `room`: just that, or all of it if the rest is not split
  /// off.
  [[nodiscard]] Bytes share_of(Pool pool, Bytes room, Bytes size) const {
    return room - size >= least_tail_bytes_[pool] && size < least_unsplit_bytes_ ? size : room;
  }

  bool restore_pages(Pool pool, std::span<const HeldSegment> segments, bool with_cache,
                     Allocation* slots);
  [[nodiscard]] Bytes size_of_held(const HeldSegment& segment, std::size_t index) const;
  /// Hands out the blocks of a segment that now lies at `base`, looking on from `block`. Returns
  /// the last block reached.
  Block* carve(Block* block, Address base, const HeldSegment& segment, Allocation* slots);

  void collect_garbage();
  /// Frees blocks too large to split. True if they add up to enough for `size`.
  bool trim(Bytes size);

  PyTorchOptions options_;
  std::optional<Bytes> limit_bytes_;
  std::array<Bytes, kPools> least_tail_bytes_;  ///< A table, since a branch here is a coin toss.
  Bytes least_unsplit_bytes_;
  std::optional<ExpandableSegments> expandable_;
  std::int64_t collections_ = 0;
};

}  // namespace oombench::engine
