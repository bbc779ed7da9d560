#include "harness/gpu/worker/convolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "harness/base/clock.hpp"
#include "harness/base/errors.hpp"
#include "harness/gpu/worker/untimed.hpp"

namespace oombench::gpu {

void Convolver::Entry::add_choices() {
  while (choices.size() < engines.all().size()) choices.push_back({&engines.all()[choices.size()]});
}

std::vector<Bytes> Convolver::workspace_sizes(const engine::ConvolutionProblem& problem) {
  return entry_for(problem).engines.workspace_sizes();
}

Convolver::Entry& Convolver::entry_for(const engine::ConvolutionProblem& problem) {
  if (const auto found = entries_.find(problem); found != entries_.end()) return found->second;
  // Varying shapes would fill the host with plans. Plans may be in use until the card is idle.
  if (constexpr std::size_t kMostEntries = 2'000; entries_.size() == kMostEntries) {
    synchronize();
    entries_.clear();
  }
  const Untimed planning;
  ++problems_planned_;
  Entry& entry = entries_.emplace(problem, Entry{{problem, handle_}}).first->second;
  entry.add_choices();
  return entry;
}

bool Convolver::accepted(Entry& entry, Choice& choice, cudnnStatus_t status,
                         std::string_view call) {
  if (status == CUDNN_STATUS_SUCCESS) return true;
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED ||
      status == CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED) {
    last_refusal_ = describe(status);
  } else {
    try {
      check(status, call);
    } catch (const engine::LibraryOutOfMemory&) {
      throw;  // The engine is not refused, since it may well run when there is more room.
    } catch (const std::exception& error) {
      require_healthy_context(error.what());
      if (!entry.failure) entry.failure = std::current_exception();
      if (choice.has_run) lapse_ = error.what();
    }
  }
  choice.refused = true;
  return false;
}

bool Convolver::try_to_run(Entry& entry, Choice& choice, const ConvolutionCall& call) {
  if (choice.refused || choice.workspace_bytes > call.workspace_bytes) return false;
  if (!choice.plan) {
    const Untimed planning;
    CudnnDescriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_);
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, choice.engine->config);
    ++plans_built_;
    if (!accepted(entry, choice, plan.try_finalize(), "cudnnBackendFinalize")) return false;
    // The plan has the last word on its workspace.
    choice.workspace_bytes = plan.read_number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
    choice.plan = std::move(plan);
    if (choice.workspace_bytes > call.workspace_bytes) return false;
  }

  const std::array<void*, 3> pointers = {call.x, call.w, call.y};
  CudnnDescriptor operands(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  operands.set_all<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kTensorIds);
  operands.set_all<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers);
  operands.set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, call.workspace);
  operands.finalize();
  last_was_deterministic_ = choice.engine->deterministic;
  const cudnnStatus_t status = cudnnBackendExecute(handle_, choice.plan->get(), operands.get());
  return choice.has_run = accepted(entry, choice, status, "cudnnBackendExecute");
}

void Convolver::run(const ConvolutionCall& call) {
  Entry& entry = entry_for(call.problem);
  std::size_t next = 0;
  std::exception_ptr lack_of_memory;
  do {
    for (entry.add_choices(); next < entry.choices.size(); ++next) {
      last_was_preferred_ = next == 0;
      try {
        if (try_to_run(entry, entry.choices[next], call)) return;
      } catch (const engine::LibraryOutOfMemory&) {
        lack_of_memory = std::current_exception();
      }
    }
  } while (entry.engines.read_more());
  if (lack_of_memory) std::rethrow_exception(lack_of_memory);
  raise_no_engine(entry, call);
}

Bytes Convolver::tune(const ConvolutionCall& call) {
  Entry& entry = entry_for(call.problem);
  std::vector<Choice>& choices = entry.choices;
  auto fastest = choices.end();
  double best_seconds = std::numeric_limits<double>::infinity();
  std::int64_t untimed = ConvolutionEngines::kMostEngines;
  for (auto choice = choices.begin(); choice != choices.end() && untimed > 0; ++choice) {
    // The first run loads its kernels, and is not timed.
    if (!try_to_run(entry, *choice, call)) continue;
    --untimed;
    synchronize();
    const Stopwatch stopwatch;
    if (!try_to_run(entry, *choice, call)) continue;
    synchronize();
    if (const double seconds = stopwatch.seconds(); seconds < best_seconds) {
      best_seconds = seconds;
      fastest = choice;
    }
  }
  // `run` then goes down the fallback list, and says why if nothing there runs either.
  if (fastest == choices.end()) return call.workspace_bytes;
  std::rotate(choices.begin(), fastest, fastest + 1);
  return choices.front().workspace_bytes;
}

void Convolver::raise_no_engine(const Entry& entry, const ConvolutionCall& call) const {
  const std::string message =
      fmt::format("no cuDNN engine runs a convolution ({}) in {} of workspace{}{}",
                  describe(call.problem), format_bytes(call.workspace_bytes),
                  last_refusal_.empty() ? "" : "; the last said ", last_refusal_);
  if (!entry.failure) throw engine::NoEngineFits(message);
  try {
    std::rethrow_exception(entry.failure);
  } catch (const std::exception&) {
    std::throw_with_nested(engine::NoEngineFits(message));
  }
}

}  // namespace oombench::gpu
