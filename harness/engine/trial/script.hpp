#pragma once

#include "harness/engine/allocators/allocator.hpp"
#include "harness/engine/trial/first_choices.hpp"

namespace oombench::engine {

/// Whether the run is a convolution that takes its workspace from the pool for each call.
inline bool borrows(const Run& run) {
  return run.convolution && borrows_workspace(run.convolution->policy);
}

inline bool is_training_batch_norm(const Run& run) {
  return run.node.op == Op::batch_norm && run.node.attributes.training;
}

/// A section as the allocator serves it: stretches of plain requests, between other instructions.
class Script {
 public:
  struct Use {
    bool computed = false;  ///< Otherwise the runs that ask nothing of memory are left out.
    bool on_card = false;
    /// With these, a convolution can be two plain requests, which fill and free `workspace_slot`.
    const FirstChoices* first_choices = nullptr;
    Slot workspace_slot = 0;
  };

  Script(const Routine& routine, const Section& section, const Use& use);

  /// The first instruction from `first` on that is no plain request, or the end. The flags say
  /// whether the convolutions of forward and of backward count as such.
  [[nodiscard]] std::size_t end_of_stretch(std::size_t first, bool stops_in_forward,
                                           bool stops_in_backward) const {
    const Ends& ends = ends_[first];
    return std::min({ends.other, stops_in_forward ? ends.forward : ends.other,
                     stops_in_backward ? ends.backward : ends.other});
  }

  Section instructions;
  std::vector<PoolRequest> requests;  ///< One for each instruction.
  bool has_first_choices = false;

 private:
  /// Where the next instruction of each kind stands.
  struct Ends {
    std::uint32_t forward;
    std::uint32_t backward;
    std::uint32_t other;
  };

  std::vector<Ends> ends_;
};

}  // namespace oombench::engine
