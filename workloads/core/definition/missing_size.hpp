#pragma once

#include "workloads/core/graph/errors.hpp"

namespace oombench::inline workloads {

/// A network is sound, but its file leaves a size to the user, who has not given it.
class MissingSize : public InvalidNetwork {
 public:
  using InvalidNetwork::InvalidNetwork;
};

}  // namespace oombench::inline workloads
