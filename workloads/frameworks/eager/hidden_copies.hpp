#pragma once

#include "workloads/core/graph/graph.hpp"

// The copies that PyTorch's operators make when an operand does not lie as their kernels need it.

namespace oombench::inline workloads {

/// Channels-last maps cannot be viewed as rows of features, so `flatten` copies them.
void copy_before_flattening(Graph& forward);

/// Gives each attention the kernel that PyTorch chooses for its type on a card of that compute
/// capability, and what that kernel allocates in forward.
void choose_attention_kernels(Graph& forward, int compute_capability);

/// Convolutions and layer norms work on a dense copy of a strided operand, in either direction.
void copy_strided_operands(Graph& step);

}  // namespace oombench::inline workloads
