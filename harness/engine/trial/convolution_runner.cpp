#include "harness/engine/trial/convolution_runner.hpp"

#include <algorithm>

namespace oombench::engine {

std::optional<Refusal> ConvolutionRunner::run(const Work& work, bool compute, std::size_t refused) {
  const ConvolutionProblem problem = problem_of(work.routine, work.run(), work.sizes);
  if (problem.is_empty()) {
    if (attempt(work, 0, compute) == Attempt::done) return std::nullopt;
    return Refusal::by_library();
  }
  // A card has only cuDNN to run these with, and goes on to its other engines if it must.
  if (runs_outside_cudnn(work.run(), problem) && attempt(work, 0, compute) == Attempt::done)
    return std::nullopt;
  std::span<const Bytes> candidates;
  try {
    candidates = machine_.workspace_for(compute).candidates(problem);
  } catch (const LibraryOutOfMemory&) {
    return Refusal::by_library();
  }
  PlanCache& plans = plans_for(work);
  if (const auto known = plans.is_empty() ? std::nullopt : plans.find(problem);
      known && attempt(work, *known, compute) == Attempt::done) {
    if (*known != candidates.front() &&
        work.run().convolution->policy != WorkspacePolicy::benchmark)
      ++fallbacks_;
    return std::nullopt;
  }
  const Attempt result = work.run().convolution->policy == WorkspacePolicy::benchmark
                             ? benchmarked(work, problem, candidates, compute)
                             : first_that_fits(work, problem, candidates, compute, refused);
  if (result == Attempt::done) return std::nullopt;
  // An engine that cannot run is no reason for a smaller batch.
  if (result == Attempt::no_engine) std::rethrow_exception(engine_error_);
  if (result == Attempt::library_out_of_memory) return Refusal::by_library();
  return Refusal{*std::min_element(candidates.begin(), candidates.end())};
}

ConvolutionRunner::Attempt ConvolutionRunner::attempt(Work work, Bytes workspace_bytes,
                                                      bool compute) {
  if (workspace_bytes > 0) {
    const auto workspace = machine_.allocator.allocate(workspace_bytes);
    if (!workspace) return Attempt::no_workspace;
    work.workspace = *workspace;
  }
  Attempt result = Attempt::done;
  try {
    if (compute && !machine_.executor->run(work)) result = Attempt::library_out_of_memory;
  } catch (const NoEngineFits& refusal) {
    result = Attempt::no_engine;
    const auto* failure = dynamic_cast<const std::nested_exception*>(&refusal);
    engine_error_ = failure != nullptr ? failure->nested_ptr() : std::current_exception();
  }
  if (workspace_bytes > 0) machine_.allocator.free(work.workspace);
  return result;
}

ConvolutionRunner::Attempt ConvolutionRunner::first_that_fits(const Work& work,
                                                              const ConvolutionProblem& problem,
                                                              std::span<const Bytes> candidates,
                                                              bool compute, std::size_t refused) {
  Attempt worst = Attempt::no_workspace;
  for (std::size_t i = refused; i < candidates.size(); ++i) {
    const Attempt result = attempt(work, candidates[i], compute);
    worst = std::max(worst, result);
    if (result != Attempt::done) continue;
    if (i > 0 || (compute && !machine_.executor->ran_preferred_engine())) ++fallbacks_;
    // Until an engine has been passed over, remembering one changes nothing.
    if (PlanCache& plans = plans_for(work); i > 0 || !plans.is_empty())
      plans.remember(problem, candidates[i]);
    return result;
  }
  return worst;
}

ConvolutionRunner::Attempt ConvolutionRunner::benchmarked(const Work& work,
                                                          const ConvolutionProblem& problem,
                                                          std::span<const Bytes> candidates,
                                                          bool compute) {
  Work search = work;
  search.workspace = allocate_search_buffer(candidates);
  const Bytes room = search.workspace.requested_bytes;
  const auto first = std::find_if(candidates.begin(), candidates.end(),
                                  [&](Bytes bytes) { return bytes <= room; });
  // Where nothing is timed, cuDNN's own ranking stands in for the clock.
  std::optional<Bytes> fastest = first == candidates.end() ? candidates.back() : *first;
  if (compute && first != candidates.end()) fastest = machine_.executor->tune(search);
  if (room > 0) machine_.allocator.free(search.workspace);
  machine_.allocator.empty_cache();
  if (!fastest) return first_that_fits(work, problem, candidates, compute);

  plans_for(work).remember(problem, *fastest);
  const Attempt result = attempt(work, *fastest, compute);
  if (result != Attempt::done) return first_that_fits(work, problem, candidates, compute);
  if (first != candidates.begin()) ++fallbacks_;
  return result;
}

Allocation ConvolutionRunner::allocate_search_buffer(std::span<const Bytes> candidates) {
  const Bytes available =
      std::max(machine_.device.free_bytes(), machine_.allocator.largest_free_block());
  Bytes wanted = 0;
  for (const Bytes bytes : candidates) {
    if (bytes <= available) wanted = std::max(wanted, bytes);
  }
  for (; wanted > 0; wanted /= 2) {
    if (const auto buffer = machine_.allocator.allocate(wanted)) return *buffer;
  }
  return {};
}

}  // namespace oombench::engine
