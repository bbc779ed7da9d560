#pragma once

#include "workloads/core/definition/job.hpp"

namespace oombench::inline workloads {

/// Darknet's and Caffe's lifetimes. Their layers own their buffers and have backward passes of
/// their own, so the graph is the whole step (see passes.hpp). A tensor is allocated when a
/// node first names it, and kept until one releases it.
///
/// A node that fills or uploads a resident tensor initialises it, and later steps leave it out.
Program compile_layered(const Job& job, std::int64_t batch);

/// Both count a tensor's elements in an `int`, so Caffe aborts and Darknet overflows beyond this
/// batch, on a card of any size.
std::int64_t largest_indexable_batch(const Graph& graph, Inputs inputs);

}  // namespace oombench::inline workloads
