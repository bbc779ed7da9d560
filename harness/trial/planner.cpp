#include "harness/trial/planner.hpp"

#include <future>
#include <map>
#include <thread>

#include "harness/trial/protocol.hpp"
#include "harness/workers/workers.hpp"
#include "harness/workspace/cache.hpp"

namespace oombench {
namespace {

class Planner {
 public:
  explicit Planner(const Worker& program) : program_(program) {}
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  ~Planner() { finished_.set_value(); }

  WorkspaceSource& for_card(const CardProfile& card) {
    const std::scoped_lock lock(caches_mutex_);
    auto& cache = caches_[card_to_json(card)];
    if (!cache) {
      const std::string identity = ask({.kind = Request::Kind::plan, .card = card}).planner.value();
      cache = std::make_unique<WorkspaceCache>(
          identity, [this, card](const ConvolutionProblem& problem) {
            return ask({.kind = Request::Kind::plan, .card = card, .problem = problem})
                .workspace_bytes.value();
          });
    }
    return *cache;
  }

 private:
  /// A child dies with the thread that started it, so it gets a thread that lasts as long as we do.
  void start_worker() {
    std::packaged_task start([this] { return program_.start(); });
    auto started = start.get_future();
    keepers_.emplace_back([start = std::move(start), finished = until_finished_]() mutable {
      start();
      finished.wait();
    });
    worker_ = started.get();
  }

  Reply ask(const Request& request) {
    constexpr double kTimeoutSeconds = 120;
    const std::scoped_lock lock(worker_mutex_);
    if (!worker_) start_worker();
    worker_->send(encode(request));
    while (const auto line = worker_->receive(kTimeoutSeconds)) {
      if (!is_message(*line)) continue;
      Reply reply = decode_reply(*line);
      if (reply.result)
        throw Inconclusive("cuDNN cannot plan for this card: " + reply.result->message);
      return reply;
    }
    const std::string end = std::exchange(worker_, nullptr)->finish(0.1);
    throw Inconclusive("the worker that plans convolutions ended with " + end);
  }

  const Worker& program_;
  std::promise<void> finished_;
  std::shared_future<void> until_finished_ = finished_.get_future();
  std::vector<std::jthread> keepers_;
  std::mutex worker_mutex_;
  std::unique_ptr<ChildProcess> worker_;
  std::mutex caches_mutex_;
  std::map<std::string, std::unique_ptr<WorkspaceCache>> caches_;
};

class SharedSource final : public WorkspaceSource {
 public:
  explicit SharedSource(WorkspaceSource& source) : source_(source) {}
  std::span<const Bytes> candidates(const ConvolutionProblem& problem) override {
    return source_.candidates(problem);
  }

 private:
  WorkspaceSource& source_;
};

}  // namespace

std::unique_ptr<WorkspaceSource> planned_workspace(const CardProfile& card) {
  static std::mutex mutex;
  static std::map<const Worker*, Planner> planners;
  const Worker& worker = worker_for(card.compute_capability);
  const std::scoped_lock lock(mutex);
  return std::make_unique<SharedSource>(
      planners.try_emplace(&worker, worker).first->second.for_card(card));
}

}  // namespace oombench
