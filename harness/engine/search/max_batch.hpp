#pragma once

#include "harness/engine/search/evidence.hpp"

namespace oombench::engine {

/// What other tools try: a few steps of one seed, on the whole card.
inline Question short_probe(std::int64_t batch) { return {.batch = batch, .seed = 0, .steps = 3}; }

/// False if the tensors alone overflow the room, with what has piled up by the end of a run of
/// `steps`. The trial would then certainly fail.
bool tensors_fit_to_the_end(const TrialSpec& spec, std::int64_t steps);

/// The same for a batch that the user chose, which may also be more than the framework can index.
bool could_fit(const TrialSpec& spec, std::int64_t steps);

/// Above this batch, `spec` is certain to fail in its first steps or in its last.
std::int64_t largest_batch_to_try(TrialSpec spec);

/// A multi-scale run ends at its largest size, however short it is, and this seed begins with that
/// size. For any other job it is 0.
std::int64_t seed_of_largest_size(const Job& job);

/// Searches step by 1, and above 20,000 by the power of two that is at most 0.01% of the batch.
std::int64_t batch_stride_at(std::int64_t batch);
inline std::int64_t next_batch_below(std::int64_t batch) {
  return (batch - 1) & -batch_stride_at(batch - 1);
}

/// The largest batch that passes the short probe, or 0.
///
/// Fitting is not monotonic, so bisection could stop in a hole. The bytes that tensors request are
/// monotonic: they bound the answer from above, and it is sought downwards from there.
std::int64_t find_max_batch(Evidence& evidence);

/// A batch that passes where the next does not, sought outwards from `guess`. It is for trials that
/// are too dear for `find_max_batch`. Batch 0 passes without being asked. The strides double, and
/// those upwards begin at `first_rise`.
std::int64_t edge_near(std::int64_t guess, const std::function<bool(std::int64_t)>& passes,
                       std::int64_t first_rise = 1);

}  // namespace oombench::engine
