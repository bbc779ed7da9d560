#pragma once

#include "harness/engine/trial/spec.hpp"

namespace oombench::engine {

/// The release of PyTorch whose use of memory is modelled.
inline constexpr const char* kModelledPyTorch = "2.11";

/// Under TensorFlow's allocator, the eager framework stands in for TensorFlow.
inline bool models_pytorch(const TrialSpec& spec) {
  return (spec.job->framework == Framework::eager || spec.job->recording) &&
         spec.allocator.kind != AllocatorKind::bfc;
}

bool has_operator(const Job& job, Op op);

/// Whether `spec.lasting_blocks` has anything to move.
bool has_lasting_blocks(const TrialSpec& spec);

/// The job's program at the spec's batch, with its planted input, and with what PyTorch allocates
/// inside operators on that card: cuBLAS's workspaces, and the staging of sums. An ideal device has
/// no libraries, and gets neither. Each thread keeps its latest program, and shares it with the
/// others, so asking again costs nothing.
std::shared_ptr<const Program> program_of(const TrialSpec& spec);

}  // namespace oombench::engine
