#pragma once

#include "workloads/core/graph/graph.hpp"

namespace oombench::inline workloads {

/// Does to a training step what torch.utils.checkpoint does with use_reentrant=False. A block saves
/// only its inputs. When backward first needs anything else of it, the block runs again, as far as
/// the last tensor that it would have saved.
void recompute_blocks(Graph& step);

}  // namespace oombench::inline workloads
