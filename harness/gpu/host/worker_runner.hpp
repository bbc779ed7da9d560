#pragma once

#include <functional>

#include "harness/base/child_process.hpp"
#include "harness/engine/search/runner.hpp"
#include "harness/gpu/host/protocol.hpp"

namespace oombench::gpu {

/// Sends one request to a fresh oombench-worker, and returns its answer. Replies that come before
/// the answer go to `on_reply`, which returns false to give up. A worker that crashes, or is silent
/// for `timeout_seconds` and is killed, gives a result with that outcome.
///
/// This process never touches CUDA, so nothing that happens to a worker can cost it a result.
Reply ask_worker(const Request& request, double timeout_seconds,
                 const std::function<bool(const Reply&)>& on_reply = {});

struct VisibleCards {
  std::vector<CardFacts> cards;
  /// The worker that listed them. It has no context, but while it lives the driver keeps the cards
  /// initialized. With no persistence daemon, each later worker would otherwise wait for that.
  std::shared_ptr<ChildProcess> driver_client;
};

/// Throws Inconclusive if there are none.
VisibleCards list_cards(double timeout_seconds);

/// Runs trials on a real card, one at a time.
class WorkerRunner final : public engine::TrialRunner {
 public:
  /// `card` has the fields that every request for the card shares.
  WorkerRunner(Request card, double timeout_seconds, std::shared_ptr<ChildProcess> driver_client)
      : engine::TrialRunner(1),
        card_(std::move(card)),
        timeout_seconds_(timeout_seconds),
        driver_client_(std::move(driver_client)) {}

  void check_itself(const std::function<void(const Check&)>& on_check) override;

 private:
  TrialResult run_now(const engine::TrialSpec& spec, const engine::StepObserver& observer) override;

  Request card_;
  double timeout_seconds_;
  std::shared_ptr<ChildProcess> driver_client_;  ///< As VisibleCards has it.
};

}  // namespace oombench::gpu
