#pragma once

#include "harness/engine/trial/spec.hpp"

namespace oombench::engine {

/// All that a placed program depends on.
struct Placement {
  std::shared_ptr<const Job> job;
  std::int64_t batch = 0;
  bool has_libraries = false;
  int compute_capability = 0;
  int multiprocessors = 0;
  LastingBlocks lasting_blocks = LastingBlocks::usual;
  std::optional<PlantedInput> planted;

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// Adds what PyTorch allocates inside its operators on that card, with cuBLAS's workspaces at the
/// placement's moment.
void add_operator_memory(Program& program, const Placement& placement);

}  // namespace oombench::engine
