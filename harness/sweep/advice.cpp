#include "harness/sweep/advice.hpp"

#include <fmt/core.h>

namespace oombench {
namespace {

Framework framework_of(const Cell& cell) { return cell.workload->framework; }

/// Under BFC, the eager framework stands in for TensorFlow.
bool is_tensorflow(const Cell& cell) { return cell.spec.allocator.kind == AllocatorKind::bfc; }

/// " (line 7)", for a workload from a file.
std::string place_of(const Cell& cell, const std::string& setting) {
  const auto found = cell.workload->places.find(setting);
  return found == cell.workload->places.end() ? "" : " (" + printable(found->second) + ")";
}

}  // namespace

std::string batch_advice(const Cell& cell, std::int64_t batch) {
  if (batch == 0 || framework_of(cell) == Framework::eager) return "";
  if (framework_of(cell) == Framework::caffe) {
    const ValidationOptions& test = cell.spec.job->options.validation;
    const std::string place = place_of(cell, "TRAIN");
    if (test.every == 0) return fmt::format("batch_size: {}{}", batch, place);
    return fmt::format("batch_size: {} for TRAIN{}, with batch_size: {} for TEST{}", batch, place,
                       test.batch, place_of(cell, "TEST"));
  }
  const auto full_batch = std::get<std::int64_t>(cell.settings.parameters.at("full_batch"));
  std::int64_t subdivisions = 1;
  while (full_batch % subdivisions != 0 || full_batch / subdivisions > batch) ++subdivisions;
  return fmt::format("batch={}{} subdivisions={}{}", full_batch, place_of(cell, "batch"),
                     subdivisions, place_of(cell, "subdivisions"));
}

std::string accumulation_advice(const Cell& cell, std::int64_t batch, std::int64_t parts) {
  const bool trains = cell.spec.job->options.mode == Mode::train;
  if (framework_of(cell) == Framework::darknet) return batch_advice(cell, batch);
  if (framework_of(cell) == Framework::caffe) {
    const bool accumulates = trains && cell.settings.parameters.at("caffe") != SettingValue("2014");
    return batch_advice(cell, batch) +
           (accumulates ? fmt::format("; iter_size: {} in the solver", parts) : "");
  }
  if (!trains) return fmt::format("batch_size={}", batch);
  if (is_tensorflow(cell))
    return fmt::format("batch_size={}, with gradient_accumulation_steps={}", batch, parts);
  return fmt::format(
      "batch_size={}, with optimizer.step() and zero_grad(set_to_none=False) every {} batches",
      batch, parts);
}

std::string amp_advice(const Cell& cell) {
  return is_tensorflow(cell) ? R"(keras.mixed_precision.set_global_policy("mixed_float16"))"
                             : R"(with torch.autocast("cuda", dtype=torch.float16):)";
}

std::string input_cap_advice(const Cell& cell, std::int64_t side) {
  if (framework_of(cell) == Framework::darknet)
    return fmt::format("width={0} height={0}, and random=0", side);
  return fmt::format("resize inputs to at most {} pixels a side", side);
}

std::string validation_batch_advice(const Cell& cell, std::int64_t batch) {
  if (framework_of(cell) == Framework::caffe)
    return fmt::format("batch_size: {} in the TEST data layer{}, and a larger test_iter", batch,
                       place_of(cell, "TEST"));
  return fmt::format("batch_size={} in the validation loader", batch);
}

}  // namespace oombench
