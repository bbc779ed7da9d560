#pragma once

#include "harness/engine/search/runner.hpp"
#include "harness/pytorch/python.hpp"
#include "harness/pytorch/twin.hpp"

namespace oombench::pytorch {

/// As PYTORCH_CUDA_ALLOC_CONF takes them.
std::string allocator_settings(const engine::AllocatorConfig& allocator);

/// Runs the trials of one cell in real PyTorch. Of a spec it reads the card, batch, seed and
/// length. A real card is capped at the memory that the spec makes available, unless that is all of
/// it.
class Runner final : public engine::TrialRunner {
 public:
  Runner(Python& python, Twin twin, int concurrency = 1)
      : TrialRunner(python.is_virtual() ? concurrency : 1),
        python_(python),
        twin_(std::move(twin)) {}

  [[nodiscard]] bool is_repeatable() const override { return python_.is_virtual(); }

 private:
  TrialResult run_now(const engine::TrialSpec& spec, const engine::StepObserver& observer) override;

  Python& python_;
  Twin twin_;
};

}  // namespace oombench::pytorch
