#include "harness/gpu/worker/burn_in.hpp"

#include <fmt/core.h>

#include <utility>

#include "harness/base/errors.hpp"
#include "harness/engine/allocators/direct.hpp"
#include "harness/gpu/worker/cuda_device.hpp"

namespace oombench::gpu {

BurnInExecutor::BurnInExecutor(CardBackend& backend, std::int64_t seed, const Card& card,
                               engine::Device& device, engine::Allocator& allocator)
    : CardExecutor(backend, seed),
      device_(device),
      allocator_(allocator),
      nvml_(card.nvml()),
      sensors_(nvml_),
      products_(backend, card.compute_capability()),
      first_ecc_errors_(nvml_.ecc_errors()),
      first_remapped_rows_(nvml_.remapped_rows()) {}

BurnInReport BurnInExecutor::report() const {
  BurnInReport report = sensors_.report();
  report.product_teraflops = products_.teraflops();
  return report;
}

std::uint64_t BurnInExecutor::checksum(const TensorRef& tensor) {
  add_checksum(tensor, sum_.reset(), backend());
  return sum_.read();
}

void BurnInExecutor::carry_out(const engine::Work& work, const Call& call) {
  constexpr std::int64_t kStepsBetweenChecks = 10;
  backend().execute(call);
  if (work.step % kStepsBetweenChecks != 0 || !is_repeatable(call)) return;
  if (call.convolution && !backend().convolver().last_was_deterministic()) return;

  const std::uint64_t first = checksum(call.outputs.front());
  backend().execute(call);
  if (checksum(call.outputs.front()) != first) {
    throw Fault(fmt::format("step {}, layer {}: the same input gave two different results",
                            work.step, work.routine.layers[work.run().node.layer]));
  }
}

void BurnInExecutor::begin_step(std::int64_t step) {
  CardExecutor::begin_step(step);
  since_step_began_ = {};
}

void BurnInExecutor::end_step(std::int64_t step) {
  sensors_.read();
  CardExecutor::end_step(step);
  if (const std::string& lapse = backend().convolver().lapse(); !lapse.empty())
    throw Fault(
        fmt::format("step {}: a convolution that had worked before did not: {}", step, lapse));
  // Training stresses the memory, and the products the power supply and the cooling.
  heat(since_step_began_.seconds());
  check_outside_memory(step);
  check_error_counts(step);
}

// The products borrow a block that the pool has cached, or else memory beside the pool. Either way
// the pool is left as it was, and the next step fares as it would have.
void BurnInExecutor::heat(double seconds) {
  engine::DirectAllocator beside_pool(device_);
  const Bytes cached = std::min(allocator_.largest_free_block(), ProductStress::most_bytes());
  const Bytes outside = std::min(device_.free_bytes() / 2, ProductStress::most_bytes());
  if (std::max(cached, outside) < ProductStress::least_bytes()) return;
  engine::Allocator& lender = cached > outside ? allocator_ : beside_pool;
  const auto memory = lender.allocate(std::max(cached, outside));
  if (!memory) return;
  try {
    products_.run(bytes_of(*memory), seconds, [&] { sensors_.read(); });
  } catch (const engine::LibraryOutOfMemory&) {
    // The card is too full for cuBLAS to load these kernels. The report then lacks their format.
  }
  lender.free(*memory);
}

void BurnInExecutor::check_error_counts(std::int64_t step) const {
  if (const auto errors = nvml_.ecc_errors(); first_ecc_errors_ && errors > first_ecc_errors_) {
    throw Fault(fmt::format("step {}: the card reports {} new ECC errors", step,
                            *errors - *first_ecc_errors_));
  }
  const auto rows = nvml_.remapped_rows();
  if (!rows || !first_remapped_rows_) return;
  if (rows->failed) throw Fault("the card reports a row of memory that it could not remap");
  const auto count = [](const RemappedRows& remapped) {
    return remapped.for_corrected_errors + remapped.for_uncorrected_errors;
  };
  if (const std::int64_t added = count(*rows) - count(*first_remapped_rows_); added > 0)
    throw Fault(fmt::format("step {}: the card's remapped rows of memory rose by {}", step, added));
}

// A step with new shapes may load kernels. In any other, nothing outside the pool has cause to
// grow.
void BurnInExecutor::check_outside_memory(std::int64_t step) {
  constexpr Bytes kTolerance = 64 * kMiB;
  const Bytes usable = free_device_bytes() + allocator_.stats().reserved.current();
  const Bytes lost = std::exchange(last_usable_bytes_, usable) - usable;
  const std::int64_t shapes =
      backend().convolver().plans_built() + static_cast<std::int64_t>(products_.shapes_run());
  if (std::exchange(last_shapes_, shapes) != shapes || step == 0) return;
  unexplained_bytes_ += lost;
  if (unexplained_bytes_ > kTolerance) {
    throw Fault(fmt::format(
        "step {}: memory outside the allocator has grown by {}, through a leak or another process",
        step, format_bytes(unexplained_bytes_)));
  }
}

}  // namespace oombench::gpu
