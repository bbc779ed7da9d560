#pragma once

#include <map>
#include <optional>
#include <vector>

#include "harness/documents/trial.hpp"
#include "harness/engine/allocators/direct.hpp"
#include "harness/engine/trial/batch_norm_runner.hpp"
#include "harness/engine/trial/convolution_runner.hpp"
#include "harness/engine/trial/first_choices.hpp"
#include "harness/engine/trial/script.hpp"

namespace oombench::engine {

/// Carries out a program's instructions on an allocator. Each function that runs some returns the
/// request that failed, if one did; after that the interpreter is spent.
class Interpreter {
 public:
  Interpreter(const Program& program, const Machine& machine, std::int64_t seed);

  /// With `compute`, the machine's executor runs the operators. Otherwise memory is only allocated.
  std::optional<Failure> load(bool compute = false);
  /// With the validation and the end of an epoch that may fall on it.
  std::optional<Failure> step(std::int64_t number, bool compute = false);
  /// After `load`, allocates what the first step would have left, so that any later one can run.
  std::optional<Failure> restore_state();

  /// Allocations and frees, outside the pool too.
  [[nodiscard]] std::int64_t events() const {
    return allocator_.stats().events + raw_.stats().events;
  }
  [[nodiscard]] std::int64_t workspace_fallbacks() const { return convolutions_.fallbacks(); }
  [[nodiscard]] Bytes raw_bytes() const { return raw_.stats().reserved.current(); }
  /// Both count the allocator's rounding.
  [[nodiscard]] Bytes leaked_bytes() const { return leaked_bytes_; }
  [[nodiscard]] Bytes epoch_kept_bytes() const { return epoch_kept_bytes_; }

  /// Appends the slots that hold memory, in order of address, and the engines that were chosen.
  void fingerprint(Fingerprint& into) const;

 private:
  /// A routine, at the sizes of the current step or pass.
  struct Frame {
    const Routine* routine = nullptr;

    std::vector<std::int64_t> sizes{};
    /// Only a simulation of varying sizes has them.
    std::optional<FirstChoices> first_choices{};
    /// Those of the sections that have run, by section and by whether it was computed.
    std::map<std::pair<const Section*, bool>, Script> scripts{};
  };

  std::optional<Failure> execute(Frame& frame, const Section& section, std::int64_t draw,
                                 bool compute);
  void hand_over();
  /// Whether the workspaces that convolutions ask for first are among the frame's sizes.
  bool evaluate_first_choices(Frame& frame);
  /// Serves the requests from `first` up to `end`, and returns how many came before one that
  /// failed.
  std::size_t serve(const Frame& frame, const Script& script, std::size_t first, std::size_t end);
  void announce(const Routine& routine, const Instruction& instruction) const;
  /// For memory outside the pool, workspace that a layer owns, and what piles up between steps.
  std::optional<Refusal> serve_special_request(const Frame& frame, const Instruction& instruction,
                                               bool compute);
  bool pile_up(Instruction::Kind kind, Bytes bytes);
  std::optional<Refusal> run(Work work, bool compute);
  std::optional<Failure> validate(const Validation& validation, bool compute);
  void free_all(std::vector<Allocation>& allocations);
  [[nodiscard]] Failure failure(const Routine& routine, const Instruction& instruction,
                                Refusal refusal) const;

  const Program& program_;
  Allocator& allocator_;
  DirectAllocator raw_;
  Machine machine_;
  Executor* executor_;
  ConvolutionRunner convolutions_;
  BatchNormRunner batch_norms_;
  std::uint64_t seed_;
  std::int64_t step_ = 0;
  Frame training_;
  Frame validation_;
  Section restoring_;
  std::vector<Allocation> slots_;
  std::vector<Allocation> kept_for_epoch_;
  Bytes epoch_kept_bytes_ = 0;
  Bytes leaked_bytes_ = 0;
};

}  // namespace oombench::engine
