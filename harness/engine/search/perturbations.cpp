#include "harness/engine/search/perturbations.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <set>

#include "harness/engine/trial/placed_program.hpp"
#include "harness/engine/workspace/estimate.hpp"
#include "workloads/frameworks/compile.hpp"

namespace oombench::engine {
namespace {

constexpr std::array kOrders = {AddressOrder::descending, AddressOrder::ascending,
                                AddressOrder::reusing};
constexpr std::array kMoments = {LastingBlocks::usual, LastingBlocks::early, LastingBlocks::late};

/// A new pool takes its shape in these steps, and that is when other engines do their harm.
constexpr std::int64_t kFirstSteps = 8;
/// A batch's wide draws come in rounds. Those that it is rounded down to get only the first.
constexpr int kWideDraws = 200;
constexpr int kRounds = 5;

/// The batch, then the few below it and the multiple of 8 below it.
std::vector<std::int64_t> rounded_down_from(std::int64_t batch) {
  std::set<std::int64_t, std::greater<>> batches = {batch / 8 * 8};
  for (std::int64_t less = 0; less <= kNeighboursChecked; ++less) batches.insert(batch - less);
  return {batches.begin(), batches.lower_bound(0)};
}

/// Rounded to two decimals.
double share_of(double percent, std::int64_t part, std::int64_t whole) {
  return std::round(percent * 1e2 * static_cast<double>(part) / static_cast<double>(whole)) / 1e2;
}

/// Rounded up to four decimals, so that a command can state it.
double percent_of(Bytes part, Bytes whole) {
  return std::ceil(static_cast<double>(part) / static_cast<double>(whole) * 1e6) / 1e4;
}

}  // namespace

Perturbations::Perturbations(const Evidence& simulation)
    : usual_(simulation.spec_of({.withheld = true})),
      simulation_(simulation),
      varies_(input_varies(*usual_.job)),
      inputs_(*usual_.job) {}

std::optional<Limit> Perturbations::try_worst_inputs(std::int64_t batch, std::int64_t steps) {
  constexpr std::int64_t kLongest = 100;
  constexpr std::int64_t kSeeds = 4;
  for (PlantedInput input : inputs_.worst_for(batch, steps)) {
    const auto key = std::tuple(batch, std::min(steps, kLongest), input.distribution, input.values);
    if (survived_inputs_.contains(key)) continue;
    std::vector<Series> all;
    for (std::int64_t seed = 0; seed < kSeeds; ++seed) {
      TrialSpec& spec = all.emplace_back(Series{usual_}).spec;
      spec.batch = batch;
      spec.seed = seed;
      spec.steps = std::min(steps, kLongest);
      // The first seed meets it early, which rules a hopeless batch out in a few steps.
      input.step = std::max(std::min<std::int64_t>(2, spec.steps - 1), spec.steps * seed / kSeeds);
      spec.planted = input;
    }
    if (auto failure = run_all(all).failure) return failure;
    survived_inputs_.insert(key);
  }
  return std::nullopt;
}

std::optional<Limit> Perturbations::try_circumstances(std::int64_t batch, std::int64_t steps) {
  steps = steps_for(steps);
  std::vector<std::int64_t> batches = rounded_down_from(batch);
  // Fixed shapes may fail over a thousand batches in a row, and the lowest rules out several.
  if (can_repeat()) std::reverse(batches.begin(), batches.end());
  for (const std::int64_t tried : batches) {
    const bool is_candidate = tried == batch && !can_repeat();
    if (auto failure = failure_within(steps, known_[{tried, is_candidate ? 1 : 0}],
                                      [&] { return series_for(tried, steps, is_candidate); }))
      return failure;
  }
  return std::nullopt;
}

// An unlucky pattern of engines may be one in a hundred, and kill only with some of the memory
// taken. Many single trials find it sooner than a few series would.
std::optional<Limit> Perturbations::try_other_engines(std::int64_t batch, std::int64_t steps) {
  if (usual_.workspace != WorkspaceKind::estimate || !models_pytorch(usual_) ||
      !has_operator(*usual_.job, Op::convolution))
    return std::nullopt;
  steps = can_repeat() ? steps_for(steps) : std::min(steps, kFirstSteps);
  const std::vector<std::int64_t> batches = rounded_down_from(batch);

  // A batch must not pass only because it is given other draws than the one above it.
  if (engine_failure_ && engine_failure_->failure.step < steps) {
    if (std::count(batches.begin(), batches.end(), engine_failure_->batch) > 0)
      return engine_failure_;
    TrialSpec spec = spec_of(simulation_, *engine_failure_);
    spec.batch = batch;
    spec.steps = steps;
    if (auto failure = run_all({{spec}}).failure) return failure;
  }
  for (const std::int64_t tried : batches) {
    for (int round = 0; round < (tried == batch ? kRounds : 1); ++round) {
      if (auto failure = failure_within(steps, drawn_[{tried, round}],
                                        [&] { return wide_draws_for(tried, steps, round); }))
        return engine_failure_ = failure;
    }
  }
  return std::nullopt;
}

std::optional<Limit> Perturbations::known_failure(std::int64_t batch, std::int64_t steps) const {
  for (const std::int64_t tried : rounded_down_from(batch)) {
    for (const auto* kind : {&known_, &drawn_}) {
      for (auto it = kind->lower_bound({tried, 0}); it != kind->lower_bound({tried + 1, 0}); ++it) {
        const std::optional<Limit>& limit = it->second.failure;
        if (limit && limit->failure.step < steps) return limit;
      }
    }
  }
  return std::nullopt;
}

bool Perturbations::all_repeat(std::int64_t batch) const {
  const auto repeats = [](const auto& entry) {
    return entry.second.all_repeat && !entry.second.failure;
  };
  const auto batches = rounded_down_from(batch);
  return std::all_of(batches.begin(), batches.end(), [&](std::int64_t tried) {
    const auto found = known_.find({tried, 0});
    return found != known_.end() && repeats(*found) &&
           std::all_of(drawn_.lower_bound({tried, 0}), drawn_.lower_bound({tried + 1, 0}), repeats);
  });
}

// What piles up does its harm at the end. Anything else has had its chance long before.
std::int64_t Perturbations::steps_for(std::int64_t steps) const {
  const JobOptions& options = usual_.job->options;
  if (options.extras.pile_up() && !varies_) return steps;
  return std::min(
      steps, std::max<std::int64_t>(varies_ ? 1'000 : 10'000, options.validation.steps_for_two()));
}

std::optional<Limit> Perturbations::failure_within(
    std::int64_t steps, Outcomes& known, const std::function<std::vector<Series>()>& trials) const {
  const bool holds_for_ever = known.steps > 0 && known.all_repeat && !known.failure;
  if (known.steps < steps && !known.failure && !holds_for_ever) {
    known = run_all(trials());
    known.steps = steps;
  }
  return known.failure && known.failure->failure.step < steps ? known.failure : std::nullopt;
}

std::vector<Perturbations::Series> Perturbations::series_for(std::int64_t batch, std::int64_t steps,
                                                             bool is_candidate) const {
  constexpr std::int64_t kMostStridesAsUsual = 1024;
  constexpr std::int64_t kMostStridesOtherwise = 16;
  TrialSpec usual = usual_;
  usual.batch = batch;
  usual.steps = steps;
  usual.device.headroom_percent = 0;
  const std::size_t moments = has_lasting_blocks(usual) ? kMoments.size() : 1;
  // Each trial of an estimate gets choices of its own. PyTorch can fall back to a leaner engine, so
  // its danger is an unlucky pattern, and the batches below get other draws. In the other
  // frameworks it is the largest workspace, so their first draw has every copy.
  const bool is_estimated = usual.workspace == WorkspaceKind::estimate;
  int draw = EstimatedWorkspace::kCopyingDraw +
             (models_pytorch(usual) ? static_cast<int>(batch % 100 * 10) : 0);
  std::vector<Series> all;

  // A run that never repeats costs all its steps, so it gets only a sample, each on its own seed.
  if (!can_repeat()) {
    const std::int64_t count = is_candidate ? 6 : 2;
    for (std::int64_t i = 0; i < count; ++i) {
      TrialSpec& spec = all.emplace_back(Series{usual}).spec;
      spec.seed = varies_ ? i : 0;
      spec.device.addresses = kOrders.at((i + 1) % kOrders.size());
      spec.lasting_blocks = kMoments.at((i + i / 3 + 1) % moments);
      if (is_estimated) spec.workspace_draw = draw++;
      spec.device.headroom_percent = share_of(usual_.device.headroom_percent, count - i, count + 1);
    }
    return all;
  }

  all.push_back({usual, kMostStridesAsUsual});
  for (const AddressOrder order : kOrders) {
    for (const LastingBlocks moment : std::span(kMoments).first(moments)) {
      if (order == usual.device.addresses && moment == LastingBlocks::usual) continue;
      TrialSpec& spec = all.emplace_back(Series{usual, kMostStridesOtherwise}).spec;
      spec.device.addresses = order;
      spec.lasting_blocks = moment;
      if (is_estimated) spec.workspace_draw = draw++;
    }
  }
  // Trials of one moment share a program, which takes longer to compile than to run.
  std::stable_sort(all.begin(), all.end(), [](const Series& a, const Series& b) {
    return a.spec.lasting_blocks < b.spec.lasting_blocks;
  });
  return all;
}

std::vector<Perturbations::Series> Perturbations::wide_draws_for(std::int64_t batch,
                                                                 std::int64_t steps,
                                                                 int round) const {
  // These are search seeds too, so a failure is the engines' doing and not that of a rare input.
  constexpr int kSeeds = 8;
  const int offset = static_cast<int>(batch % 100) * kWideDraws;
  const bool has_blackwell_draws = usual_.device.card.compute_capability / 10 == 10 &&
                                   usual_.job->options.precision != Precision::fp32;
  std::vector<Series> all;
  for (int i = round; i < kWideDraws; i += kRounds) {
    TrialSpec spec = usual_;
    spec.batch = batch;
    spec.seed = varies_ ? i / 2 % kSeeds : 0;
    spec.steps = steps;
    spec.device.addresses = kOrders.at(i % kOrders.size());
    spec.device.headroom_percent =
        share_of(usual_.device.headroom_percent, kWideDraws - i, kWideDraws);
    spec.workspace_draw = EstimatedWorkspace::kFirstWideDraw + offset + i;
    all.push_back({spec});
    spec.workspace_draw = EstimatedWorkspace::kFirstBlackwellDraw + offset + i;
    if (has_blackwell_draws && i % 2 == 0) all.push_back({spec});
  }
  return all;
}

// A trial says how much less memory would have changed nothing, and the next takes just more than
// that. Every amount is thus covered, unless the strides would be too many.
Perturbations::Outcomes Perturbations::run(Series series,
                                           const std::function<bool()>& is_wanted) const {
  constexpr std::int64_t kStridesWithoutSlack = 16;
  TrialSpec& spec = series.spec;
  DeviceSetup& card = spec.device;
  Outcomes outcomes;
  while (is_wanted()) {
    const TrialResult result = simulation_.run_aside(spec);
    if (result.failure) return {.failure = limit_of(spec, result)};
    if (result.outcome != Outcome::ok)
      throw Unsettled(result.outcome, fmt::format("batch {}: {}", spec.batch, result.message));
    outcomes.all_repeat &= result.any_length;

    const Bytes headroom = usual_.device.headroom_bytes();
    const auto& slack = result.readings.slack_bytes;
    if (series.most_strides == 0 || card.headroom_bytes() + slack.value_or(0) >= headroom) break;
    const Bytes stride =
        slack ? std::max(*slack, headroom / series.most_strides) : headroom / kStridesWithoutSlack;
    card.headroom_percent =
        std::min(percent_of(card.headroom_bytes() + stride + 1, card.usable_bytes()),
                 usual_.device.headroom_percent);
  }
  return outcomes;
}

// The first failure in the list is the one returned, so it does not depend on the number of cores.
Perturbations::Outcomes Perturbations::run_all(const std::vector<Series>& all) const {
  std::vector<Outcomes> each(all.size());
  std::vector<std::atomic<bool>> has_failed(all.size());
  parallel_for(all.size(), simulation_.runner().concurrency(), [&](std::size_t i) {
    each[i] = run(all[i], [&] {
      const auto earlier = std::span(has_failed).first(i);
      return std::find(earlier.begin(), earlier.end(), true) == earlier.end();
    });
    has_failed[i] = each[i].failure.has_value();
  });
  Outcomes together;
  for (const Outcomes& one : each) {
    if (one.failure) return one;
    together.all_repeat &= one.all_repeat;
  }
  return together;
}

Limit Perturbations::limit_of(const TrialSpec& spec, const TrialResult& result) const {
  Variation variation;
  if (spec.device.addresses != usual_.device.addresses)
    variation.addresses = name_of(spec.device.addresses);
  if (spec.lasting_blocks != LastingBlocks::usual)
    variation.lasting_blocks = name_of(spec.lasting_blocks);
  variation.workspace_draw = spec.workspace_draw;
  if (spec.planted) variation.planted = planted_text(*spec.job, *spec.planted);
  return {spec.batch,     spec.seed, spec.device.headroom_percent, result.failure.value(),
          result.message, variation};
}

TrialSpec spec_of(const Evidence& evidence, const Limit& limit) {
  Question question{limit.batch, limit.seed, limit.failure.step + 1};
  if (const auto known = evidence.known_failure(question.batch, question.steps))
    question.allocates_only = !limit.variation && known->first.allocates_only;
  TrialSpec spec = evidence.spec_of(question);
  spec.device.headroom_percent = limit.headroom_percent;
  const Variation variation = limit.variation.value_or(Variation{});
  if (!variation.addresses.empty())
    spec.device.addresses = parse_name<AddressOrder>(variation.addresses, "addresses");
  if (!variation.lasting_blocks.empty())
    spec.lasting_blocks = parse_name<LastingBlocks>(variation.lasting_blocks, "lasting blocks");
  spec.workspace_draw = variation.workspace_draw;
  if (!variation.planted.empty())
    spec.planted = parse_planted(*spec.job, variation.planted, "input");
  return spec;
}

}  // namespace oombench::engine
