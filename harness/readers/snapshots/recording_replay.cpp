#include "harness/base/clock.hpp"
#include "harness/engine/allocators/pytorch.hpp"
#include "harness/engine/device/simulated_device.hpp"
#include "harness/readers/snapshots/recording.hpp"

namespace oombench::readers {
namespace {

enum class Start : std::uint8_t {
  recorded,
  recorded_without_cache,  ///< As a card too small for the cache would have left it.
  packed,                  ///< The blocks that were held are asked for anew.
};

/// One pass over a recording. PyTorch never lends a block to another stream, so each stream gets an
/// allocator of its own, on one device.
class RecordingRun {
 public:
  RecordingRun(const Recording& recording, const engine::AllocatorConfig& config,
               const engine::DeviceSetup& setup)
      : recording_(recording),
        order_(setup.addresses),
        device_(setup),
        slots_(recording.trace.slot_count()) {
    const bool has_streams = config.kind == engine::AllocatorKind::pytorch;
    do {
      allocators_.push_back(engine::make_allocator(config, device_, setup));
    } while (has_streams && allocators_.size() < recording.start_by_stream.size());
  }

  /// False if what was held does not fit.
  bool begin(Start start) {
    if (!take_for_private_pools(recording_.private_start_bytes)) return false;
    if (start == Start::packed) return serve_until(recording_.held_count);
    next_ = recording_.held_count;
    for (std::size_t stream = 0; stream < recording_.start_by_stream.size(); ++stream) {
      auto& allocator = dynamic_cast<engine::PyTorchAllocator&>(*allocators_[stream]);
      if (!counting(allocator, [&] {
            return allocator.restore(recording_.start_by_stream[stream], order_,
                                     start == Start::recorded, slots_.data());
          }))
        return false;
    }
    return true;
  }

  /// Returns the size that was refused, if one was.
  std::optional<Bytes> go_on(bool empties_cache) {
    for (const Recording::Interlude& interlude : recording_.interludes) {
      if (!serve_until(interlude.before_request)) return next_size();
      if (interlude.private_bytes == 0 && empties_cache) empty_caches();
      if (!take_for_private_pools(interlude.private_bytes)) return interlude.private_bytes;
    }
    if (!serve_until(recording_.trace.requests().size())) return next_size();
    return std::nullopt;
  }

  [[nodiscard]] ReplayResult result(std::optional<Bytes> refused) const {
    engine::AllocatorStats stats = totals_;
    std::uint64_t& hash = stats.address_hash.emplace(0);
    for (const auto& allocator : allocators_) {
      stats.device_mallocs += allocator->stats().device_mallocs;
      stats.device_frees += allocator->stats().device_frees;
      hash ^= allocator->stats().address_hash.value();
    }
    ReplayResult figures = figures_of(stats);
    figures.events = std::ssize(recording_.trace.requests()) - recording_.held_count;
    if (refused) figures.oom_event = std::max(next_, recording_.held_count) - recording_.held_count;
    figures.oom_request_bytes = refused;
    return figures;
  }

 private:
  [[nodiscard]] Bytes next_size() const {
    return recording_.trace.sizes()[recording_.trace.requests()[next_].size_index];
  }

  bool serve_until(std::size_t end) {
    const auto requests = recording_.trace.requests();
    for (; next_ < end; ++next_) {
      engine::Allocator& allocator =
          *allocators_[allocators_.size() == 1 ? 0 : recording_.stream_of_request[next_]];
      const auto serve = [&] {
        return allocator.serve(requests.subspan(next_, 1), recording_.trace.sizes().data(),
                               slots_.data()) == 1;
      };
      if (counting(allocator, serve)) continue;
      if (allocators_.size() == 1) return false;
      empty_caches();
      if (!counting(allocator, serve)) return false;
    }
    return true;
  }

  bool take_for_private_pools(Bytes bytes) {
    if (bytes > device_.free_bytes()) empty_caches();
    if (bytes < 0) device_.unmap(0, -bytes);
    if (bytes > 0 && !device_.map(0, bytes, 1)) return false;
    totals_.reserved.add(bytes);
    return true;
  }

  void empty_caches() {
    for (const auto& allocator : allocators_) {
      counting(*allocator, [&] {
        allocator->empty_cache();
        return true;
      });
    }
  }

  /// Carries what `act` changes in one allocator over to the totals.
  template <typename Act>
  bool counting(const engine::Allocator& allocator, const Act& act) {
    const engine::AllocatorStats& stats = allocator.stats();
    const Bytes requested = stats.requested.current();
    const Bytes allocated = stats.allocated.current();
    const Bytes reserved = stats.reserved.current();
    const bool succeeded = act();
    totals_.requested.add(stats.requested.current() - requested);
    totals_.allocated.add(stats.allocated.current() - allocated);
    totals_.reserved.add(stats.reserved.current() - reserved);
    return succeeded;
  }

  const Recording& recording_;
  engine::AddressOrder order_;
  engine::SimulatedDevice device_;
  std::vector<std::unique_ptr<engine::Allocator>> allocators_;
  std::vector<engine::Allocation> slots_;
  std::size_t next_ = 0;
  engine::AllocatorStats totals_;
};

ReplayResult replay_once(const Recording& recording, const engine::AllocatorConfig& config,
                         const engine::DeviceSetup& setup, Start start, bool empties_cache) {
  const Stopwatch stopwatch;
  RecordingRun run(recording, config, setup);
  if (!run.begin(start)) {
    if (start == Start::recorded)
      return replay_once(recording, config, setup, Start::recorded_without_cache, empties_cache);
    Bytes held = recording.private_start_bytes;
    for (const Bytes bytes : recording.trace.sizes().first(recording.held_count)) held += bytes;
    return run.result(held);
  }
  ReplayResult result = run.result(run.go_on(empties_cache));
  result.timing.replay_seconds = stopwatch.seconds();
  return result;
}

}  // namespace

ReplayResult replay(const Recording& recording, const engine::AllocatorConfig& recorded,
                    const engine::AllocatorConfig& allocator, const engine::DeviceSetup& setup) {
  const bool is_pytorch = allocator.kind == engine::AllocatorKind::pytorch;
  if (is_pytorch && limit_of(allocator, setup) && recording.has_several_pools()) {
    throw Inconclusive(
        "a memory fraction is not simulated across streams or private pools; use --capacity");
  }
  // Another setting would have left a layout of its own, which may be as broken up as the recorded
  // one, or have larger blocks.
  std::vector<Start> starts;
  const bool has_layout = recording.recorded.start_reserved_bytes > 0;
  if (has_layout && is_pytorch && recorded.kind == engine::AllocatorKind::pytorch)
    starts.push_back(Start::recorded);
  if (starts.empty() || allocator.options != recorded.options) starts.push_back(Start::packed);
  // The program may have emptied the cache itself. Or its card was full, as another need not be.
  std::vector<bool> emptyings = {false};
  if (recording.empties_cache && recorded.kind == engine::AllocatorKind::pytorch)
    emptyings = {true, false};

  std::optional<ReplayResult> closest;
  for (const Start start : starts) {
    for (const bool empties_cache : emptyings) {
      ReplayResult result = replay_once(recording, allocator, setup, start, empties_cache);
      if (result.oom_event) return result;
      if (!closest) closest = std::move(result);
    }
  }
  return closest.value();
}

}  // namespace oombench::readers
