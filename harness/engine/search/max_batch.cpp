#include "harness/engine/search/max_batch.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "harness/engine/trial/demand.hpp"
#include "harness/engine/trial/placed_program.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {

bool tensors_fit_to_the_end(const TrialSpec& spec, std::int64_t steps) {
  const auto placed = program_of(spec);
  const Program& program = *placed;
  std::vector<std::int64_t> telling_steps = {0, 1, 2};
  if (spec.job->options.extras.pile_up()) {
    telling_steps.insert(telling_steps.end(), {steps - 1, program.epoch_steps - 1});
  }
  if (program.validation) telling_steps.push_back(program.validation->every - 1);
  NoWorkspace none;
  if (load_demand(program, none).tensors > spec.room_bytes()) return false;
  return std::all_of(telling_steps.begin(), telling_steps.end(), [&](std::int64_t step) {
    return step >= steps ||
           step_demand(program, none, spec.seed, step).tensors <= spec.room_bytes();
  });
}

bool could_fit(const TrialSpec& spec, std::int64_t steps) {
  if (spec.batch > largest_batch(*spec.job)) return false;
  // Compiling a huge batch costs host memory, so smaller ones get the chance to rule it out.
  constexpr std::int64_t kGrowth = 16;
  TrialSpec part = spec;
  for (part.batch = kGrowth; part.batch < spec.batch; part.batch *= kGrowth) {
    if (!tensors_fit_to_the_end(part, steps)) return false;
  }
  return tensors_fit_to_the_end(spec, steps);
}

std::int64_t largest_batch_to_try(TrialSpec spec) {
  std::int64_t fits = 0;
  std::int64_t too_large = largest_batch(*spec.job) + 1;
  while (too_large - fits > 1) {
    // Doubling first, since compiling a huge batch costs host memory.
    spec.batch = std::min(2 * fits + 1, (fits + too_large) / 2);
    (tensors_fit_to_the_end(spec, spec.steps) ? fits : too_large) = spec.batch;
  }
  return fits;
}

std::int64_t seed_of_largest_size(const Job& job) {
  constexpr std::int64_t kSeedsLookedAt = 200;
  const Program program = compile(job, 1);
  NoWorkspace none;
  std::pair<Bytes, std::int64_t> largest = {0, 0};
  for (std::int64_t seed = 0; !program.resize.empty() && seed < kSeedsLookedAt; ++seed) {
    if (const Bytes bytes = step_demand(program, none, seed, 0).tensors; bytes > largest.first)
      largest = {bytes, seed};
  }
  return largest.second;
}

std::int64_t batch_stride_at(std::int64_t batch) {
  return static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::max<std::int64_t>(batch / 10'000, 1))));
}

std::int64_t find_max_batch(Evidence& evidence) {
  const std::int64_t largest = largest_batch_to_try(evidence.spec_of(short_probe(1)));
  std::vector<Question> downwards;
  for (std::int64_t batch = largest; batch > 0; batch = next_batch_below(batch))
    downwards.push_back(short_probe(batch));
  const auto passing = evidence.first_passing(downwards);
  if (!passing) return 0;
  downwards.clear();
  for (std::int64_t batch = std::min(passing->batch + batch_stride_at(passing->batch) - 1, largest);
       batch >= passing->batch; --batch)
    downwards.push_back(short_probe(batch));
  return evidence.first_passing(downwards).value().batch;
}

std::int64_t edge_near(std::int64_t guess, const std::function<bool(std::int64_t)>& passes,
                       std::int64_t first_rise) {
  std::int64_t low = guess;
  std::int64_t high = guess + first_rise;
  for (std::int64_t stride = 1; low > 0 && !passes(low); stride *= 2)
    high = std::exchange(low, std::max<std::int64_t>(low - stride, 0));
  for (std::int64_t stride = first_rise; high > guess && passes(high); stride *= 2)
    low = std::exchange(high, high + stride);
  while (high - low > 1) {
    const std::int64_t middle = std::midpoint(low, high);
    (passes(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace oombench::engine
