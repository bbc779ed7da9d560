#include "harness/engine/allocators/bfc.hpp"

namespace oombench::engine {
namespace {

constexpr Bytes kQuantum = 256;
constexpr Pool kOnlyPool = 0;

/// A tenth less. TensorFlow works this out in single precision, and region sizes show it.
Bytes backpedal(Bytes bytes) {
  const Bytes less = round_up(static_cast<Bytes>(static_cast<float>(bytes) * 0.9F), kQuantum);
  return std::min(less, bytes - kQuantum);
}

}  // namespace

BfcAllocator::BfcAllocator(Device& device, const BfcOptions& options, Bytes limit_bytes)
    : CachingAllocator(device),
      options_(options),
      limit_bytes_(limit_bytes),
      largest_waste_bytes_(options.fragmentation_fraction > 0
                               ? static_cast<Bytes>(options.fragmentation_fraction *
                                                    static_cast<double>(limit_bytes))
                               : 128 * kMiB),
      next_region_bytes_(round_up(
          options.allow_growth ? std::min(limit_bytes, 2 * kMiB) : limit_bytes, kQuantum)) {}

std::size_t BfcAllocator::serve(std::span<const PoolRequest> requests, const Bytes* sizes,
                                Allocation* slots) {
  return serve_as(*this, requests, sizes, slots);
}

bool BfcAllocator::place(Allocation& allocation) {
  const Bytes size = round_up(allocation.requested_bytes, kQuantum);
  Block* block = heap_.best_fit(kOnlyPool, size);
  if (block == nullptr) block = extend(size);
  if (block == nullptr && collect_garbage(size)) block = extend(size);
  if (block == nullptr) return false;

  const Bytes tail = block->size - size;
  hand_out(block, tail >= size || tail >= largest_waste_bytes_ ? size : block->size, allocation);
  return true;
}

Block* BfcAllocator::extend(Bytes size) {
  const Bytes room = (limit_bytes_ - stats_.reserved.current()) / kQuantum * kQuantum;
  if (size > room) return nullptr;
  const bool was_large_enough = next_region_bytes_ >= size;
  while (next_region_bytes_ < size) next_region_bytes_ *= 2;

  for (Bytes bytes = std::min(next_region_bytes_, room); bytes >= size; bytes = backpedal(bytes)) {
    Block* block = add_segment(kOnlyPool, bytes);
    if (block == nullptr) continue;
    // Once it is past the limit, doubling changes nothing but could overflow.
    if (was_large_enough && next_region_bytes_ < limit_bytes_) next_region_bytes_ *= 2;
    return block;
  }
  return nullptr;
}

bool BfcAllocator::collect_garbage(Bytes size) {
  if (!options_.garbage_collection) return false;
  const std::vector<Block*> unused = heap_.unused_segments();
  Bytes room = limit_bytes_ - stats_.reserved.current();
  for (Block* block : unused) room += block->size;
  if (unused.empty() || size > room) return false;
  for (Block* block : unused) free_segment(block);
  return true;
}

void BfcAllocator::fingerprint(Fingerprint& into) const {
  into.push_back(next_region_bytes_);
  heap_.fingerprint(into);
}

}  // namespace oombench::engine
