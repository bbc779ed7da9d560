#pragma once

#include <exception>
#include <utility>

#include "harness/engine/trial/machine.hpp"
#include "harness/engine/trial/plan_cache.hpp"

namespace oombench::engine {

/// Gets each convolution its workspace from the allocator, as its framework's policy does.
class ConvolutionRunner {
 public:
  explicit ConvolutionRunner(Machine machine) : machine_(std::move(machine)) {}

  /// `refused` candidates have been tried already, and found no room.
  std::optional<Refusal> run(const Work& work, bool compute, std::size_t refused = 0);

  /// Until then, each convolution that runs in this phase asks first for cuDNN's first choice.
  [[nodiscard]] bool remembers_plans(Phase phase) const {
    return !(phase == Phase::backward ? backward_plans_ : forward_plans_).is_empty();
  }

  /// How often a convolution had to do without its preferred engine.
  [[nodiscard]] std::int64_t fallbacks() const { return fallbacks_; }

  void fingerprint(Fingerprint& into) const {
    into.insert(into.end(), {forward_plans_.digest(), backward_plans_.digest()});
  }

 private:
  enum class Attempt : std::uint8_t { done, no_workspace, library_out_of_memory, no_engine };

  Attempt attempt(Work work, Bytes workspace_bytes, bool compute);
  Attempt first_that_fits(const Work& work, const ConvolutionProblem& problem,
                          std::span<const Bytes> candidates, bool compute, std::size_t refused = 0);
  PlanCache& plans_for(const Work& work) {
    return work.run().node.phase == Phase::backward ? backward_plans_ : forward_plans_;
  }
  Attempt benchmarked(const Work& work, const ConvolutionProblem& problem,
                      std::span<const Bytes> candidates, bool compute);
  /// The buffer that engines are timed in. It has no bytes if none could be had.
  Allocation allocate_search_buffer(std::span<const Bytes> candidates);

  Machine machine_;
  std::int64_t fallbacks_ = 0;
  std::exception_ptr engine_error_;
  PlanCache forward_plans_;
  PlanCache backward_plans_;  ///< Backward runs on a thread of its own.
};

}  // namespace oombench::engine
