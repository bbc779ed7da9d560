#pragma once

#include "harness/engine/search/runner.hpp"
#include "harness/pytorch/python.hpp"
#include "harness/pytorch/twin.hpp"

namespace oombench::pytorch {

/// As PYTORCH_CUDA_ALLOC_CONF takes them.
std::string allocator_settings(const engine::AllocatorConfig& allocator);

/// For `set_per_process_memory_fraction`. On a real card it is a share of all the memory that the
/// card has, and also stands for a cap. The virtual card is made in the size that is wanted.
double memory_fraction(const engine::AllocatorConfig& allocator, const engine::DeviceSetup& card,
                       bool is_real);

/// Runs the trials of one cell in real PyTorch. Of a spec it reads the card, batch, seed and
/// length. A real card is capped at the memory that the spec makes available, unless that is all of
/// it.
class Runner final : public engine::TrialRunner {
 public:
  Runner(Python& python, Twin twin) : TrialRunner(1), python_(python), twin_(std::move(twin)) {}

 private:
  TrialResult run_now(const engine::TrialSpec& spec, const engine::StepObserver& observer) override;

  Python& python_;
  Twin twin_;
};

}  // namespace oombench::pytorch
