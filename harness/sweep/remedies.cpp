#include "harness/sweep/remedies.hpp"

#include "harness/base/parallel.hpp"
#include "harness/sweep/advice.hpp"

#include "harness/sweep/explain.hpp"
#include "harness/sweep/max_batch.hpp"

namespace oombench {
namespace {

class Doctor {
 public:
  Doctor(const Ailment& ailment, TrialRunner& simulator)
      : ailment_(ailment),
        cell_(ailment.cell),
        options_(cell_.spec.job->options),
        simulator_(simulator) {}

  Remedies run() {
    using Attempt = std::optional<Remedy> (Doctor::*)() const;
    const std::vector<Attempt> attempts = {&Doctor::no_grad,
                                           &Doctor::validation_batch,
                                           &Doctor::expandable_segments,
                                           &Doctor::accumulation,
                                           &Doctor::amp,
                                           &Doctor::input_cap};
    std::vector<std::optional<Remedy>> outcomes(attempts.size());
    parallel_for(attempts.size(), simulator_.concurrency(),
                 [&](std::size_t i) { outcomes[i] = (this->*attempts[i])(); });
    Remedies remedies{.smaller_batch_helps = false};
    for (const auto& remedy : outcomes) {
      if (!remedy) continue;
      remedies.tried.push_back(*remedy);
      if (remedy->kind == RemedyKind::accumulation && remedy->worked)
        remedies.smaller_batch_helps = true;
    }
    if (!remedies.smaller_batch_helps && ailment_.largest_small_batch > 0) {
      remedies.smaller_batch_helps = survives(placed(cell_, 1));
    }
    return remedies;
  }

 private:
  [[nodiscard]] TrialSpec placed(const Cell& cell, std::int64_t batch) const {
    TrialSpec spec = ailment_.target.place(cell.spec, ailment_.failed.device.headroom_percent);
    spec.batch = batch;
    spec.seed = ailment_.failed.seed;
    spec.steps = ailment_.failed.steps;
    return spec;
  }

  [[nodiscard]] bool survives(TrialSpec spec) const {
    if (options_.habits.pile_up() && !tensors_fit_to_the_end(spec, ailment_.whole_run_steps))
      return false;
    if (simulator_.run(spec).outcome != Outcome::ok) return false;
    if (spec.job->framework != Framework::darknet) return true;
    spec.seed = seed_of_largest_size(*spec.job);
    return simulator_.run(spec).outcome == Outcome::ok;
  }

  [[nodiscard]] Remedy attempt(RemedyKind kind, const Cell& cell, const TrialSpec& spec,
                               std::string advice) const {
    return {kind,       survives(spec), std::move(advice),
            spec.batch, spec.steps,     reproduce_command(cell.settings, ailment_.target, spec)};
  }

  [[nodiscard]] Remedy attempt(RemedyKind kind, const Cell& cell, std::string advice) const {
    return attempt(kind, cell, placed(cell, ailment_.failed.batch), std::move(advice));
  }

  // Gradients then outlive each forward pass, as they do when they are zeroed in place. Headroom
  // is always held back, since a batch that barely fits is no remedy.
  [[nodiscard]] std::optional<Remedy> accumulation() const {
    constexpr double kLeastHeadroomPercent = 5;
    const Cell cell = options_.mode == Mode::train && cell_.has("zero_grad")
                          ? cell_.with_parameter("zero_grad", "keep")
                          : cell_;
    const std::int64_t wanted = ailment_.failed.batch;
    TrialSpec spec = placed(cell, 1);
    spec.device.headroom_percent = std::max(spec.device.headroom_percent, kLeastHeadroomPercent);
    std::optional<Remedy> remedy;
    std::int64_t most = std::min(ailment_.largest_small_batch, largest_batch_to_try(spec));
    for (; most > 0 && !(remedy && remedy->worked); most = spec.batch - 1) {
      const std::int64_t parts = (wanted + most - 1) / most;
      spec.batch = (wanted + parts - 1) / parts;
      remedy = attempt(RemedyKind::accumulation, cell, spec,
                       accumulation_advice(cell, spec.batch, parts));
    }
    return remedy;
  }

  [[nodiscard]] std::optional<Remedy> amp() const {
    if (options_.precision != Precision::fp32 || !cell_.workload->supports(Precision::amp))
      return std::nullopt;
    CellSettings settings = cell_.settings;
    settings.precision = name_of(Precision::amp);
    return attempt(RemedyKind::amp, cell_.with(settings), amp_advice(cell_));
  }

  [[nodiscard]] std::optional<Remedy> expandable_segments() const {
    const AllocatorConfig& allocator = cell_.spec.allocator;
    const bool has_them =
        allocator.to_string().find("expandable_segments:True") != std::string::npos;
    if (allocator.kind != AllocatorKind::pytorch || has_them) return std::nullopt;
    // The options that tune splitting have no meaning beside it.
    AllocatorConfig expandable{.options = {{"expandable_segments", "True"}}};
    if (allocator.options.contains("memory_fraction"))
      expandable.options.insert(*allocator.options.find("memory_fraction"));
    CellSettings settings = cell_.settings;
    settings.allocator = expandable.to_string();
    return attempt(RemedyKind::expandable_segments, cell_.with(settings),
                   "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");
  }

  [[nodiscard]] std::optional<Remedy> input_cap() const {
    constexpr std::int64_t kUsualCap = 1333;
    constexpr std::int64_t kSideStep = 32;
    const std::string& key = cell_.workload->input_cap;
    if (key.empty()) return std::nullopt;
    const auto given = std::get<std::int64_t>(cell_.settings.parameters.at(key));
    const std::int64_t side = given > 0 ? given : std::min(kUsualCap, longest_side_as_given());
    std::vector<std::int64_t> caps;
    // Multi-scale training ignores the size that it is given, so it is turned off too.
    const bool resizes = cell_.has("multiscale") &&
                         cell_.settings.parameters.at("multiscale") == SettingValue("true");
    if (given == 0 || resizes) caps.push_back(side);
    for (const std::int64_t eighths : {7, 6, 5, 4}) {
      if (const std::int64_t cap = side * eighths / 8 / kSideStep * kSideStep; cap > 0)
        caps.push_back(cap);
    }
    return first_that_works(
        RemedyKind::input_cap, resizes ? cell_.with_parameter("multiscale", "false") : cell_,
        key == "width" ? Names{key, "height"} : Names{key}, caps, input_cap_advice);
  }

  [[nodiscard]] std::optional<Remedy> validation_batch() const {
    if (!validates()) return std::nullopt;
    std::vector<std::int64_t> batches;
    const std::int64_t given =
        options_.validation.batch > 0 ? options_.validation.batch : ailment_.failed.batch;
    for (std::int64_t batch = given / 2; batch > 0; batch /= 2) batches.push_back(batch);
    return first_that_works(RemedyKind::validation_batch, cell_,
                            {cell_.has("test_batch") ? "test_batch" : "val_batch"}, batches,
                            validation_batch_advice);
  }

  [[nodiscard]] std::optional<Remedy> no_grad() const {
    if (!validates() || !options_.validation.gradients) return std::nullopt;
    return attempt(RemedyKind::no_grad, cell_.with_parameter("val_grad", "false"),
                   "with torch.no_grad(): around validation");
  }

  /// Of the user's own images, where nothing scales them up.
  [[nodiscard]] std::int64_t longest_side_as_given() const {
    const auto& sizes = cell_.workload->image_sizes;
    if (!sizes || cell_.has("min_side")) return kLargestExtent;
    std::int64_t longest = 0;
    for (const auto& row : sizes->rows) longest = std::max({longest, row.values[0], row.values[1]});
    return longest;
  }

  [[nodiscard]] bool validates() const {
    return options_.validation.every > 0 && (options_.validation.also_at_start ||
                                             options_.validation.every <= ailment_.failed.steps);
  }

  /// Or the last that was tried.
  [[nodiscard]] std::optional<Remedy> first_that_works(
      RemedyKind kind, const Cell& cell, const Names& keys, const std::vector<std::int64_t>& values,
      std::string (*advice)(const Cell&, std::int64_t)) const {
    std::optional<Remedy> remedy;
    for (const std::int64_t value : values) {
      CellSettings settings = cell.settings;
      for (const std::string& key : keys) settings.parameters.at(key) = value;
      try {
        remedy = attempt(kind, cell.with(settings), advice(cell, value));
      } catch (const InvalidNetwork&) {
        break;  // The input has become too small for the network.
      }
      if (remedy->worked) break;
    }
    return remedy;
  }

  const Ailment& ailment_;
  const Cell& cell_;
  const JobOptions& options_;
  TrialRunner& simulator_;
};

}  // namespace

Remedies try_remedies(const Ailment& ailment, TrialRunner& simulator) {
  return Doctor(ailment, simulator).run();
}

}  // namespace oombench
