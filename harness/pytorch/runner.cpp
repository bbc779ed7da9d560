#include "harness/pytorch/runner.hpp"

#include "harness/base/text.hpp"
#include "harness/documents/json.hpp"

namespace oombench::pytorch {
namespace {

using engine::AllocatorKind;

Variables variables_for(const engine::AllocatorConfig& allocator) {
  if (allocator.kind == AllocatorKind::direct) return {{"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}};
  const std::string settings = allocator_settings(allocator);
  return settings.empty() ? Variables{} : Variables{{"PYTORCH_CUDA_ALLOC_CONF", settings}};
}

bool is_capped(const engine::DeviceSetup& card) {
  return card.capacity_bytes || card.available_bytes() < card.usable_bytes();
}

/// The observer has had enough.
struct EndedEarly : std::exception {};

}  // namespace

std::string allocator_settings(const engine::AllocatorConfig& allocator) {
  Names settings;
  if (allocator.kind == AllocatorKind::async) settings.emplace_back("backend:cudaMallocAsync");
  for (const auto& [key, value] : allocator.options) {
    if (key != "memory_fraction") settings.push_back(join({key, value}, ":"));
  }
  return join(settings, ",");
}

double memory_fraction(const engine::AllocatorConfig& allocator, const engine::DeviceSetup& card,
                       bool is_real) {
  const Bytes limit = limit_of(allocator, card).value_or(card.total_bytes());
  return static_cast<double>(is_real && is_capped(card) ? std::min(limit, card.available_bytes())
                                                        : limit) /
         static_cast<double>(is_real ? card.card.total_bytes : card.total_bytes());
}

TrialResult Runner::run_now(const engine::TrialSpec& spec, const engine::StepObserver& observer) {
  const engine::DeviceSetup& card = spec.device;
  const bool is_real = !python_.is_virtual();
  const Json request = {
      {"family", twin_.family},
      {"network", twin_.network},
      {"parameters", twin_.cell.parameters},
      {"precision", twin_.cell.precision},
      {"native_allocator", twin_.allocator.kind == AllocatorKind::pytorch},
      {"memory_fraction", memory_fraction(twin_.allocator, card, is_real)},
      {"cap_bytes", is_real && is_capped(card) ? Json(card.available_bytes()) : Json()},
      {"batch", spec.batch},
      {"seed", spec.seed},
      {"steps", spec.steps}};
  TrialResult result;
  Json reply;
  try {
    reply = python_.ask(request, variables_for(twin_.allocator), card, [&](std::int64_t steps) {
      result.steps_completed = steps;
      if (!observer(steps)) throw EndedEarly();
    });
  } catch (const EndedEarly&) {
    return result;
  }
  result.outcome =
      reply["outcome"] == "unavailable" ? Outcome::unsupported : reply["outcome"].get<Outcome>();
  result.message = printable(reply.value("message", ""));
  result.peak_requested_bytes = reply.value("peak_requested_bytes", Bytes{0});
  result.peak_allocated_bytes = reply.value("peak_allocated_bytes", Bytes{0});
  result.peak_reserved_bytes = reply.value("peak_reserved_bytes", Bytes{0});
  if (result.outcome == Outcome::oom) result.failure = {.step = result.steps_completed};
  // The virtual card's clock times nothing but Python.
  if (const Json& seconds = reply["step_seconds"]; !python_.is_virtual() && seconds.is_number())
    result.readings.samples_per_second = static_cast<double>(spec.batch) / seconds.get<double>();
  return result;
}

}  // namespace oombench::pytorch
