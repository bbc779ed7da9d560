#include "harness/engine/trial/placed_program.hpp"

#include <mutex>

#include "harness/engine/trial/operator_memory.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {
namespace {

bool has_libraries(const TrialSpec& spec) {
  return models_pytorch(spec) && spec.device.card.context_bytes > 0;
}

std::shared_ptr<const Job> job_on_its_card(const TrialSpec& spec) {
  if (!has_operator(*spec.job, Op::attention)) return spec.job;
  const int capability = spec.device.card.compute_capability;
  return with_job(spec, [&](Job& job) { job.options.compute_capability = capability; }).job;
}

/// The first thread that needs the program compiles it.
struct SharedProgram {
  Placement placement;
  std::mutex mutex;
  std::shared_ptr<const Program> program;
};

/// The entry for that placement that some thread holds, or else a new one.
std::shared_ptr<SharedProgram> shared_program_for(const Placement& placement) {
  static std::mutex mutex;
  static std::vector<std::weak_ptr<SharedProgram>> held;
  const std::scoped_lock lock(mutex);
  std::erase_if(held, [](const auto& one) { return one.expired(); });
  for (const auto& one : held) {
    if (auto found = one.lock(); found && found->placement == placement) return found;
  }
  auto added = std::make_shared<SharedProgram>();
  added->placement = placement;
  held.push_back(added);
  return added;
}

}  // namespace

bool has_operator(const Job& job, Op op) {
  const std::vector<Node>& nodes = job.graph.nodes;
  return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) { return node.op == op; });
}

bool has_lasting_blocks(const TrialSpec& spec) {
  return has_libraries(spec) && (spec.job->recording || has_operator(*spec.job, Op::matmul));
}

std::shared_ptr<const Program> program_of(const TrialSpec& spec) {
  thread_local std::shared_ptr<SharedProgram> latest;
  const CardProfile& card = spec.device.card;
  const Placement placement{spec.job,
                            spec.batch,
                            has_libraries(spec),
                            card.compute_capability,
                            card.multiprocessors,
                            spec.lasting_blocks,
                            spec.planted};
  latest = shared_program_for(placement);
  const std::scoped_lock lock(latest->mutex);
  if (latest->program) return latest->program;

  auto program = std::make_shared<Program>(compile(*job_on_its_card(spec), spec.batch));
  program->sizes.plant(spec.planted);
  add_operator_memory(*program, placement);
  latest->program = program;
  return program;
}

}  // namespace oombench::engine
