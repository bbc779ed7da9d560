#include <fmt/core.h>

#include "harness/base/clock.hpp"
#include "harness/readers/snapshots/trace.hpp"

namespace oombench::readers {

ReplayResult figures_of(const engine::AllocatorStats& stats) {
  ReplayResult result;
  result.peak_requested_bytes = stats.requested.peak();
  result.peak_allocated_bytes = stats.allocated.peak();
  result.peak_reserved_bytes = stats.reserved.peak();
  result.final_allocated_bytes = stats.allocated.current();
  result.final_reserved_bytes = stats.reserved.current();
  result.device_mallocs = stats.device_mallocs;
  result.device_frees = stats.device_frees;
  result.address_hash = fmt::format("{:016x}", stats.address_hash.value());
  return result;
}

ReplayResult replay(const Trace& trace, engine::Allocator& allocator) {
  std::vector<engine::Allocation> slots(trace.slot_count());
  const Stopwatch stopwatch;
  const std::size_t served = allocator.serve(trace.requests(), trace.sizes().data(), slots.data());
  const double seconds = stopwatch.seconds();

  ReplayResult result = figures_of(allocator.stats());
  result.events = std::ssize(trace.requests());
  result.timing.replay_seconds = seconds;
  if (served < trace.requests().size()) {
    result.oom_event = served;
    result.oom_request_bytes = trace.sizes()[trace.requests()[served].size_index];
  }
  return result;
}

}  // namespace oombench::readers
