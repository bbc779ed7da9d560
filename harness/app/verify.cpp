#include "harness/app/verify.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "harness/base/clock.hpp"
#include "harness/base/decoding/text_file.hpp"
#include "harness/base/file_lock.hpp"
#include "harness/base/files.hpp"
#include "harness/documents/json.hpp"
#include "harness/documents/reading.hpp"
#include "harness/engine/search/max_batch.hpp"
#include "harness/engine/search/target.hpp"
#include "harness/pytorch/real_card.hpp"
#include "harness/pytorch/runner.hpp"

namespace oombench::app {
namespace {

/// The steps to run each safe batch for. The first is the largest that is called safe for all of
/// `steps`, or else that of the longest run.
std::vector<engine::Question> claims_of(const CellResult& cell, std::int64_t steps) {
  // A shorter run must not clear a failure.
  if (cell.is_refuted()) steps = std::max(steps, cell.verified->steps);
  std::map<std::int64_t, std::int64_t> lengths;
  for (const SafeBatch& safe : cell.safe) {
    if (safe.batch > 0) lengths[safe.batch] = safe.any_length ? steps : std::min(steps, safe.steps);
  }
  std::vector<engine::Question> claims;
  claims.reserve(lengths.size());
  for (const auto& [batch, length] : lengths) claims.push_back({.batch = batch, .steps = length});
  std::sort(claims.begin(), claims.end(), [](const auto& a, const auto& b) {
    return std::pair(a.steps, a.batch) > std::pair(b.steps, b.batch);
  });
  return claims;
}

class Verifier {
 public:
  Verifier(const VerifyRequest& request, const std::function<void(const std::string&)>& on_line)
      : request_(request),
        on_line_(on_line),
        run_(read_run(request.result)),
        stored_(Json::parse(read_text_file(request.result, kLargestSize))),
        card_(engine::setup_of(run_.card)),
        real_(pytorch::Python::on_real_card(request.python, pytorch::cuda_name_of(run_))),
        virtual_(pytorch::Python::on_virtual_card(request.python)),
        is_checked_(run_.cells.size()) {}

  ExitStatus run() {
    open_card();
    const int jobs = python_->is_virtual() ? request_.jobs : 1;
    // Every safe batch comes before any limit, since it matters more when time is short.
    parallel_for(run_.cells.size(), jobs, [this](std::size_t i) { check(i); });
    if (request_.finds_max_batch)
      parallel_for(run_.cells.size(), jobs, [this](std::size_t i) { find_max_batch(i); });
    on_line_(fmt::format("Checked {} of {} cells.",
                         std::count(is_checked_.begin(), is_checked_.end(), 1), run_.cells.size()));
    if (statuses_.contains(ExitStatus::finding)) return ExitStatus::finding;
    return statuses_.empty() ? ExitStatus::inconclusive : *statuses_.rbegin();
  }

 private:
  [[nodiscard]] bool is_out_of_time() const {
    return request_.time_limit_seconds && clock_.seconds() >= *request_.time_limit_seconds;
  }

  void open_card() {
    if (run_.card.test_double)
      throw Inconclusive("the result is from a test double of CUDA, not from a card");
    const auto watch = [this](std::int64_t /*steps*/) {
      if (is_out_of_time()) throw Inconclusive("PyTorch did not start within the time limit");
    };
    std::string why_virtual;
    if (request_.card != CardChoice::virtual_card) {
      try {
        present_ = real_.describe(card_, watch);
        pytorch::require_fit_to_judge(run_, present_);
        python_ = &real_;
      } catch (const Inconclusive& error) {
        if (request_.card == CardChoice::real) throw;
        why_virtual = error.what();
      }
    }
    if (python_->is_virtual()) present_ = virtual_.describe(card_, watch);
    if (!why_virtual.empty()) on_line_(fmt::format("No real card is used ({}).", why_virtual));
    on_line_(printable(fmt::format("PyTorch {}, torchvision {}, {}{}", present_.torch,
                                   present_.torchvision, present_.card,
                                   python_->is_virtual() ? " (SIMULATED: the virtual card)" : "")));
    taken_percent_ = request_.taken_percent;
    if (!taken_percent_.empty()) return;
    for (const double percent : {0, 2, 4}) {
      if (percent == 0 || (python_->is_virtual() && percent <= run_.settings.headroom_percent))
        taken_percent_.push_back(percent);
    }
  }

  /// A trial that survived or ran out of memory. Throws Unsettled for any other.
  TrialResult trial(const pytorch::Twin& twin, const engine::Question& question, double taken) {
    engine::TrialSpec spec{.device = card_, .batch = question.batch, .steps = question.steps};
    spec.device.headroom_percent = taken;
    spec.device.co_tenant_bytes = twin.cell.co_tenant_bytes;
    pytorch::Runner runner(*python_, twin);
    runner.stop_when([this] { return is_out_of_time(); });
    try {
      TrialResult result = runner.run(spec);
      if (result.outcome == Outcome::ok || result.failure) return result;
      throw engine::Unsettled(result.outcome, result.message);
    } catch (const engine::Stopped&) {
      throw engine::Unsettled(Outcome::timeout, "not reached within the time limit");
    }
  }

  void check(std::size_t index) {
    const CellResult& cell = run_.cells[index];
    try {
      const pytorch::Twin twin = pytorch::twin_of(cell);
      if (cell.outcome != Outcome::ok)
        throw pytorch::NoTwin("the sweep ended as " + name_of(cell.outcome));
      if (!run_.settings.search.empty())
        throw pytorch::NoTwin("it searched a parameter; run it again with the value that it found");
      const auto claims = claims_of(cell, request_.steps);
      if (claims.empty()) throw pytorch::NoTwin("no batch is safe");
      run_claims(index, twin, claims);
    } catch (const pytorch::NoTwin& reason) {
      say(cell, fmt::format("skipped: {}", reason.what()));
    } catch (const engine::Unsettled& error) {
      say(cell, fmt::format("NOT CHECKED: {}", error.what()), exit_status_of(error.outcome));
    }
  }

  void run_claims(std::size_t index, const pytorch::Twin& twin,
                  const std::vector<engine::Question>& claims) {
    const CellResult& cell = run_.cells[index];
    std::vector<double> shares = taken_percent_;
    // Nor may more memory clear a failure.
    if (cell.is_refuted())
      shares.insert(shares.end(), cell.verified->taken_percent.begin(),
                    cell.verified->taken_percent.end());
    std::sort(shares.begin(), shares.end());
    shares.erase(std::unique(shares.begin(), shares.end()), shares.end());

    std::optional<double> speed;
    std::vector<std::int64_t> batches;
    for (const engine::Question& claim : claims) {
      for (const double taken : shares) {
        const TrialResult result = trial(twin, claim, taken);
        if (!speed) speed = result.readings.samples_per_second;
        if (!result.failure) continue;
        say(cell,
            fmt::format("FAILED: batch {} is NOT SAFE for {} steps{}: {}", claim.batch, claim.steps,
                        with_taken({taken}), result.message),
            ExitStatus::finding);
        return mark(index, verdict(false, claim, {taken}));
      }
      batches.push_back(claim.batch);
    }
    std::string text = fmt::format("PASSED: batch {} ran {} steps{}", claims[0].batch,
                                   claims[0].steps, with_taken(shares));
    if (batches.size() > 1)
      text += fmt::format("\n  The other safe batches passed too: {}.",
                          fmt::join(batches.begin() + 1, batches.end(), ", "));
    Verification passed = verdict(true, claims[0], shares);
    if (speed) {
      passed.timing.step_seconds = static_cast<double>(passed.batch) / *speed;
      const auto ours = cell.timing.value_or(Timing{}).samples_per_second;
      text += fmt::format("\n  {:.4f} s a step; samples/s: PyTorch {:.1f}, ours {}",
                          *passed.timing.step_seconds, *speed,
                          ours ? fmt::format("{:.1f}", *ours) : "not measured");
    }
    if (twin.draws_too_few_regions())
      text += "\n  Untrained weights give fewer mask regions, so real training may need more.";
    say(cell, text, ExitStatus::fine);
    mark(index, passed);
  }

  static std::string with_taken(const std::vector<double>& shares) {
    if (shares == std::vector{0.0}) return "";
    return fmt::format(" with {}% of memory taken", fmt::join(shares, "%, "));
  }

  [[nodiscard]] Verification verdict(bool passed, const engine::Question& claim,
                                     const std::vector<double>& shares) const {
    return {.passed = passed,
            .torch = present_.torch,
            .torchvision = present_.torchvision,
            .card = present_.card,
            .batch = claim.batch,
            .steps = claim.steps,
            .source = python_->is_virtual() ? Source::simulated : Source::measured,
            .taken_percent = shares};
  }

  void find_max_batch(std::size_t index) {
    const CellResult& cell = run_.cells[index];
    if (is_checked_[index] == 0) return;
    const pytorch::Twin twin = pytorch::twin_of(cell);
    try {
      const std::int64_t ours = cell.max_batch.value();
      const std::int64_t theirs = engine::edge_near(ours, [&](std::int64_t batch) {
        return !trial(twin, engine::short_probe(batch), 0).failure;
      });
      say(cell,
          fmt::format("max batch: PyTorch {}, ours {} ({})", theirs, ours, name_of(cell.source)));
      Verification found = cell.verified.value();
      found.max_batch = theirs;
      if ((found.source == Source::simulated) == python_->is_virtual()) mark(index, found);
    } catch (const engine::Unsettled& error) {
      say(cell, fmt::format("PyTorch's max batch was not found: {}", error.what()),
          error.outcome == Outcome::fault ? ExitStatus::fault : ExitStatus::fine);
    }
  }

  /// The file keeps whatever else it holds, fields of later releases too.
  void mark(std::size_t index, const Verification& found) {
    const std::scoped_lock lock(mutex_);
    is_checked_[index] = 1;
    std::optional<Verification>& held = run_.cells[index].verified;
    if (held && held->source == Source::measured && found.source == Source::simulated)
      return on_line_("  The verdict of a real card stays in the file.");
    stored_["cells"][index]["verified"] = held = found;
    write_file_whole(request_.result, dump(stored_, 2) + "\n");
  }

  void say(const CellResult& cell, const std::string& text, std::optional<ExitStatus> status = {}) {
    const std::scoped_lock lock(mutex_);
    if (status) statuses_.insert(*status);
    on_line_(printable(missing_name(cell)) + ": " + text);
  }

  const VerifyRequest& request_;
  const std::function<void(const std::string&)>& on_line_;
  const Stopwatch clock_;
  RunDocument run_;
  Json stored_;
  const engine::DeviceSetup card_;
  pytorch::Python real_;
  pytorch::Python virtual_;
  pytorch::Python* python_ = &virtual_;
  pytorch::Installation present_;
  std::vector<double> taken_percent_;
  std::mutex mutex_;
  std::vector<char> is_checked_;
  std::set<ExitStatus> statuses_;
};

}  // namespace

ExitStatus verify(const VerifyRequest& request,
                  const std::function<void(const std::string&)>& on_line) {
  if (is_stream(request.result))
    throw UsageError(in_quotes(request.result.string()) + " cannot be rewritten; verify a file");
  const auto lock = lock_output(request.result);
  Verifier verifier(request, on_line);
  require_writable(request.result, "the result");
  return verifier.run();
}

}  // namespace oombench::app
