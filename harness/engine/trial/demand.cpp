#include "harness/engine/trial/demand.hpp"

#include <algorithm>
#include <utility>

#include "harness/engine/workspace/owned.hpp"

namespace oombench::engine {
namespace {

using Kind = Instruction::Kind;

/// Adds up a program's requests. Each walk continues from where the last one ended.
class Tally {
 public:
  Tally(const Program& program, std::int64_t seed, RawRequests raw)
      : program_(program),
        seed_(static_cast<std::uint64_t>(seed)),
        raw_(raw),
        held_(program.slot_count) {}

  Demand load(WorkspaceSource* workspace) {
    walk(program_, program_.load, kLoading, workspace);
    if (program_.validation)
      walk(*program_.validation, program_.validation->load, kLoading, workspace);
    return peak_;
  }

  Demand step(std::int64_t number, WorkspaceSource& workspace) {
    load(program_.resize.empty() ? &workspace : nullptr);
    walk(program_, program_.resize, number, &workspace);
    if (number > 0) {
      walk(program_, program_.first_step, 0, nullptr);
      for (const auto& [from, to] : program_.handovers)
        live_ -= std::exchange(held_[to], std::exchange(held_[from], 0));
      // The first step has shown what each one adds to the piles.
      const Bytes piled =
          std::min(apply(Dim::Kind::multiply, leaked_, number) +
                       apply(Dim::Kind::multiply, kept_, number % program_.epoch_steps),
                   kLargestSize);
      live_ += piled - leaked_ - kept_;
      leaked_ = piled;
      kept_ = 0;
    }
    const auto& validation = program_.validation;
    if (validation && validation->has_run_by(number - 1)) validate(*validation, 0, 1, nullptr);

    peak_ = {};
    walk(program_, program_.section_of(number, seed_), number, &workspace);
    if (validation && validation->ends(number))
      validate(*validation, number, validation->passes, &workspace);
    peak_.piled_up = leaked_ + kept_;
    return peak_;
  }

 private:
  void validate(const Validation& validation, std::int64_t step, std::int64_t passes,
                WorkspaceSource* workspace) {
    Bytes last_results = 0;
    for (std::int64_t pass = 0; pass < passes; ++pass) {
      walk(validation, validation.pass, validation.draw_of(step, pass), workspace);
      if (live_ >= kLargestSize) return;
      live_ -= std::exchange(last_results, 0);
      for (const Slot slot : validation.results) last_results += std::exchange(held_[slot], 0);
    }
    live_ -= last_results;
  }

  void walk(const Routine& routine, const Section& section, std::int64_t draw,
            WorkspaceSource* workspace) {
    if (section.empty()) return note(0);
    sizes_.clear();
    routine.sizes.evaluate(seed_, draw, sizes_);
    note(0);
    for (const Instruction& instruction : section) {
      if (live_ >= kLargestSize) return;
      if (instruction.kind == Kind::allocate_workspace && workspace != nullptr) {
        const OwnedWorkspace wanted = owned_workspace(routine, instruction, sizes_, *workspace);
        if (!wanted.is_optional) owned_extra_ = wanted.bytes - sizes_[instruction.bytes];
      }
      if (instruction.kind != Kind::run) {
        count(instruction);
        note(0);
      } else if (const Run& run = routine.runs[instruction.run];
                 run.convolution && borrows_workspace(run.convolution->policy) &&
                 workspace != nullptr) {
        const ConvolutionProblem problem = problem_of(routine, run, sizes_);
        if (problem.is_empty() || runs_outside_cudnn(run, problem)) continue;
        const auto candidates = workspace->candidates(problem);
        note(*std::min_element(candidates.begin(), candidates.end()));
      }
    }
  }

  void count(const Instruction& instruction) {
    const Bytes bytes = std::max<Bytes>(sizes_[instruction.bytes], 0);
    Bytes& held = held_[instruction.slot];
    switch (instruction.kind) {
      case Kind::allocate_raw:
        if (raw_ == RawRequests::left_out) return;
        [[fallthrough]];
      case Kind::allocate_workspace:
      case Kind::allocate:
        if (held == 0) live_ += held = bytes;
        return;
      case Kind::allocate_for_epoch:
        kept_ += bytes;
        live_ += bytes;
        return;
      case Kind::allocate_for_ever:
        leaked_ += bytes;
        live_ += bytes;
        return;
      case Kind::free:
      case Kind::free_raw: live_ -= std::exchange(held, 0); return;
      case Kind::run: return;
    }
  }

  void note(Bytes scratch) {
    peak_.tensors = std::max(peak_.tensors, std::min(live_, kLargestSize));
    peak_.with_workspace =
        std::max(peak_.with_workspace, std::min(live_ + scratch + owned_extra_, kLargestSize));
  }

  const Program& program_;
  std::uint64_t seed_;
  RawRequests raw_;
  std::vector<std::int64_t> sizes_;
  std::vector<Bytes> held_;
  Bytes live_ = 0;
  Bytes leaked_ = 0;
  Bytes kept_ = 0;
  Bytes owned_extra_ = 0;  ///< What cuDNN adds to a workspace that the network must have.
  Demand peak_;
};

}  // namespace

Demand load_demand(const Program& program, WorkspaceSource& workspace, RawRequests raw) {
  return Tally(program, 0, raw).load(&workspace);
}

Demand step_demand(const Program& program, WorkspaceSource& workspace, std::int64_t seed,
                   std::int64_t step, RawRequests raw) {
  return Tally(program, seed, raw).step(step, workspace);
}

}  // namespace oombench::engine
