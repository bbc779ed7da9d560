#include "workloads/frameworks/advice.hpp"

#include <fmt/core.h>

namespace oombench::inline workloads {
namespace {

/// " (line 7)", for a workload from a file.
std::string place_of(const Advised& job, const std::string& setting) {
  const auto found = job.workload.places.find(setting);
  return found == job.workload.places.end() ? "" : " (" + found->second + ")";
}

class KerasAdvice final : public Advice {
  std::string accumulation(const Advised& job, std::int64_t size,
                           std::int64_t parts) const override {
    if (job.options.mode != Mode::train) return Advice::accumulation(job, size, parts);
    return fmt::format("batch_size={}, with gradient_accumulation_steps={}", size, parts);
  }
  std::string mixed_precision() const override {
    return R"(keras.mixed_precision.set_global_policy("mixed_float16"))";
  }
};

class DarknetAdvice final : public Advice {
  std::string batch(const Advised& job, std::int64_t size) const override {
    const auto full_batch = std::get<std::int64_t>(job.values.at("full_batch"));
    std::int64_t subdivisions = 1;
    while (full_batch % subdivisions != 0 || full_batch / subdivisions > size) ++subdivisions;
    return fmt::format("batch={}{} subdivisions={}{}", full_batch, place_of(job, "batch"),
                       subdivisions, place_of(job, "subdivisions"));
  }
  std::string accumulation(const Advised& job, std::int64_t size,
                           std::int64_t /*parts*/) const override {
    return batch(job, size);
  }
  std::string input_cap(std::int64_t side) const override {
    return fmt::format("width={0} height={0}, and random=0", side);
  }
};

class CaffeAdvice final : public Advice {
  std::string batch(const Advised& job, std::int64_t size) const override {
    const ValidationOptions& test = job.options.validation;
    if (test.every == 0) return fmt::format("batch_size: {}{}", size, place_of(job, "TRAIN"));
    return fmt::format("batch_size: {} for TRAIN{}, with batch_size: {} for TEST{}", size,
                       place_of(job, "TRAIN"), test.batch, place_of(job, "TEST"));
  }
  std::string accumulation(const Advised& job, std::int64_t size,
                           std::int64_t parts) const override {
    const bool accumulates =
        job.options.mode == Mode::train && job.values.at("caffe") != ParameterValue("2014");
    if (const auto own = job.values.find("iter_size"); own != job.values.end())
      parts *= std::get<std::int64_t>(own->second);
    return batch(job, size) +
           (accumulates ? fmt::format("; iter_size: {} in the solver", parts) : "");
  }
  std::string validation_batch(const Advised& job, std::int64_t size) const override {
    return fmt::format("batch_size: {} in the TEST data layer{}, and a larger test_iter", size,
                       place_of(job, "TEST"));
  }
};

template <class Kind>
const Kind kAdvice{};

}  // namespace

std::string Advice::batch(const Advised& /*job*/, std::int64_t /*size*/) const { return ""; }

std::string Advice::accumulation(const Advised& job, std::int64_t size, std::int64_t parts) const {
  if (job.options.mode != Mode::train) return fmt::format("batch_size={}", size);
  return fmt::format(
      "batch_size={}, with optimizer.step() and zero_grad(set_to_none=False) every {} batches",
      size, parts);
}

std::string Advice::mixed_precision() const {
  return R"(with torch.autocast("cuda", dtype=torch.float16):)";
}

std::string Advice::input_cap(std::int64_t side) const {
  return fmt::format("resize inputs to at most {} pixels a side", side);
}

std::string Advice::validation_batch(const Advised& /*job*/, std::int64_t size) const {
  return fmt::format("batch_size={} in the validation loader", size);
}

const Advice& pytorch_advice() { return kAdvice<Advice>; }
const Advice& keras_advice() { return kAdvice<KerasAdvice>; }
const Advice& darknet_advice() { return kAdvice<DarknetAdvice>; }
const Advice& caffe_advice() { return kAdvice<CaffeAdvice>; }

}  // namespace oombench::inline workloads
