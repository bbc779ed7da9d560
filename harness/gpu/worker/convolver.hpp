#pragma once

#include <exception>
#include <optional>
#include <unordered_map>

#include "harness/gpu/kernels/call.hpp"
#include "harness/gpu/worker/cudnn_engines.hpp"

namespace oombench::gpu {

/// Runs convolutions on the current card through cuDNN, keeping the plans that it builds.
class Convolver {
 public:
  explicit Convolver(cudnnHandle_t handle) : handle_(handle) {}

  [[nodiscard]] std::vector<Bytes> workspace_sizes(const engine::ConvolutionProblem& problem);

  /// Uses the best engine that fits in the call's workspace and runs. As in PyTorch, an engine
  /// that fails is passed over for the next, unless it ruined the context.
  void run(const ConvolutionCall& call);
  /// Times every such engine and makes the fastest the best. Returns the workspace that it needs.
  Bytes tune(const ConvolutionCall& call);

  [[nodiscard]] bool last_was_deterministic() const { return last_was_deterministic_; }
  [[nodiscard]] bool last_was_preferred() const { return last_was_preferred_; }
  /// A new plan may load kernels, which take device memory.
  [[nodiscard]] std::int64_t plans_built() const { return plans_built_; }
  [[nodiscard]] std::int64_t problems_planned() const { return problems_planned_; }
  /// What an engine said that failed after it had run, if any did.
  [[nodiscard]] const std::string& lapse() const { return lapse_; }

 private:
  struct Choice {
    const ConvolutionEngines::Engine* engine;
    std::optional<CudnnDescriptor> plan{};
    Bytes workspace_bytes = engine->workspace_bytes;
    bool refused = false;
    bool has_run = false;
  };
  struct Entry {
    ConvolutionEngines engines;
    std::vector<Choice> choices{};  ///< The best first.
    std::exception_ptr failure{};   ///< Of the first engine that did more than decline.

    /// Gives each engine that has none a choice.
    void add_choices();
  };

  Entry& entry_for(const engine::ConvolutionProblem& problem);
  /// False if the engine does not fit, or does not work.
  bool try_to_run(Entry& entry, Choice& choice, const ConvolutionCall& call);
  bool accepted(Entry& entry, Choice& choice, cudnnStatus_t status, std::string_view call);
  [[noreturn]] void raise_no_engine(const Entry& entry, const ConvolutionCall& call) const;

  cudnnHandle_t handle_;
  std::unordered_map<engine::ConvolutionProblem, Entry, engine::ProblemHash> entries_;
  std::string last_refusal_;
  std::string lapse_;
  bool last_was_deterministic_ = true;
  bool last_was_preferred_ = true;
  std::int64_t plans_built_ = 0;
  std::int64_t problems_planned_ = 0;
};

}  // namespace oombench::gpu
