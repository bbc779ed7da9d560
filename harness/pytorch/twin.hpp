#pragma once

#include "harness/base/errors.hpp"
#include "harness/documents/common.hpp"
#include "harness/engine/allocators/config.hpp"

namespace oombench::pytorch {

/// The cell cannot be run in PyTorch as it stands.
class NoTwin : public Inconclusive {
 public:
  using Inconclusive::Inconclusive;
};

/// A cell as twins.py builds it.
struct Twin {
  CellSettings cell;
  std::string family;
  std::string network;  ///< Its library's name for it, or for its backbone.
  engine::AllocatorConfig allocator;

  /// Its network is not trained, so it finds fewer regions than a trained one would.
  [[nodiscard]] bool draws_too_few_regions() const;
};

/// Throws NoTwin, which says why.
Twin twin_of(const CellSettings& cell);

}  // namespace oombench::pytorch
