#include "harness/engine/trial/first_choices.hpp"

#include <numeric>
#include <set>

#include "workloads/core/inputs/random.hpp"

namespace oombench::engine {

namespace {

constexpr std::size_t kRecentRows = 256;

std::vector<SizeId> varying_extents(const Routine& routine, const Convolution& convolution) {
  std::set<SizeId> ids;
  for (const TensorId tensor : {convolution.x, convolution.y}) {
    for (const SizeId id : routine.buffers[tensor].shape) {
      if (routine.sizes.varies(id)) ids.insert(id);
    }
  }
  return {ids.begin(), ids.end()};
}

}  // namespace

FirstChoices::FirstChoices(const Routine& routine)
    : routine_(routine), id_of_run_(routine.runs.size()), end_id_(routine.sizes.count()) {
  std::map<std::vector<SizeId>, std::vector<std::uint32_t>> runs_by_extents;
  for (std::uint32_t run = 0; run < routine.runs.size(); ++run) {
    if (const auto& convolution = routine.runs[run].convolution)
      runs_by_extents[varying_extents(routine, *convolution)].push_back(run);
  }
  // With a number of its own for each size, two problems are equal only if they always will be.
  // The numbers start above 1, which is what a missing axis gets.
  std::vector<std::int64_t> symbols(end_id_);
  std::iota(symbols.begin(), symbols.end(), 2);
  for (const auto& [extents, runs] : runs_by_extents) {
    Group& group = groups_.emplace_back(Group{.extents = extents, .first_id = end_id_});
    std::map<std::pair<ConvolutionProblem, bool>, SizeId> known;
    for (const std::uint32_t index : runs) {
      const Run& run = routine.runs[index];
      const auto [entry, is_new] = known.try_emplace(
          {problem_of(routine, run, symbols), run.node.attributes.window.transposed}, end_id_);
      id_of_run_[index] = entry->second;
      if (!is_new) continue;
      group.runs.push_back(index);
      ++end_id_;
    }
    group.recent.assign(kRecentRows * (extents.size() + group.runs.size()), -1);
  }
}

void FirstChoices::evaluate(std::vector<std::int64_t>& sizes, WorkspaceSource& source) {
  sizes.resize(end_id_);
  for (Group& group : groups_) {
    std::uint64_t hash = 0;
    for (const SizeId id : group.extents) hash = mix(hash, sizes[id]);
    const std::size_t width = group.extents.size() + group.runs.size();
    const auto row = std::span(group.recent).subspan(hash % kRecentRows * width, width);
    const auto answers = row.last(group.runs.size());
    const auto value_of = [&](SizeId id) { return sizes[id]; };
    if (answers.back() < 0 ||
        !std::equal(group.extents.begin(), group.extents.end(), row.begin(),
                    [&](SizeId id, std::int64_t value) { return sizes[id] == value; })) {
      answers.back() = -1;  // So that a row stays unknown if the source throws.
      std::transform(group.extents.begin(), group.extents.end(), row.begin(), value_of);
      std::transform(group.runs.begin(), group.runs.end(), answers.begin(),
                     [&](std::uint32_t run) { return first_choice(run, sizes, source); });
    }
    std::copy(answers.begin(), answers.end(), sizes.begin() + group.first_id);
  }
}

Bytes FirstChoices::first_choice(std::uint32_t run, std::span<const std::int64_t> sizes,
                                 WorkspaceSource& source) const {
  const ConvolutionProblem problem = problem_of(routine_, routine_.runs[run], sizes);
  const bool takes_none = problem.is_empty() || runs_outside_cudnn(routine_.runs[run], problem);
  return takes_none ? 0 : source.candidates(problem).front();
}

}  // namespace oombench::engine
