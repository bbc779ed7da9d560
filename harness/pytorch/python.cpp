#include "harness/pytorch/python.hpp"

#include <fmt/core.h>

#include "harness/base/clock.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/documents/json.hpp"
#include "harness/pytorch/protocol.hpp"

namespace oombench::pytorch {
namespace {

constexpr double kLongestSilenceSeconds = 600;

}  // namespace

std::filesystem::path support_file(const std::string& name) {
  for (const char* folder : {"oombench-pytorch", "../lib/oombench-pytorch"}) {
    if (auto file = program_folder() / folder / name; is_there(file)) return file;
  }
  throw Inconclusive(fmt::format("there is no oombench-pytorch/{} beside this program", name));
}

Python::Python(const std::string& program, bool is_virtual, std::string uuid)
    : program_(python_in(program)), is_virtual_(is_virtual), uuid_(std::move(uuid)) {}

ProcessPool& Python::pool_for(const Variables& variables) {
  const auto start = [this] {
    return std::make_unique<ChildProcess>(program_, Names{"-B", support_file("torch_attempt.py")});
  };
  const std::scoped_lock lock(mutex_);
  return pools_.try_emplace(variables, start).first->second;
}

Json Python::ask(Json request, const Variables& variables, const engine::DeviceSetup& card,
                 const Watcher& watcher) {
  request["environment"] = variables;
  if (is_virtual_) {
    request["virtual_library"] = support_file("virtual_card.so").string();
    request["virtual_card"] = setup_to_text(card);
    request["environment"]["CUDA_VISIBLE_DEVICES"] = "0";
  } else if (!uuid_.empty()) {
    request["environment"]["CUDA_VISIBLE_DEVICES"] = uuid_;
  }
  ProcessPool& pool = pool_for(variables);
  auto process = pool.borrow();
  process->send(dump(request));
  std::int64_t steps = 0;
  for (Stopwatch silence; silence.seconds() < kLongestSilenceSeconds;) {
    if (const auto line = process->receive(1)) {
      Json reply = Json::parse(*line, nullptr, false);
      if (reply.contains("outcome")) {
        pool.give_back(std::move(process));
        return reply;
      }
      if (reply.contains("steps_completed")) steps = reply["steps_completed"];
      silence = {};
    } else if (!process->timed_out()) {
      return {{"outcome", "unavailable"},
              {"message", fmt::format("{} did not run as Python; it ended with {}",
                                      in_quotes(program_.string()), process->finish(1))}};
    }
    if (watcher) watcher(steps);
  }
  return {{"outcome", "timeout"},
          {"message", fmt::format("PyTorch made no progress in {} s", kLongestSilenceSeconds)}};
}

Installation Python::describe(const engine::DeviceSetup& card, const Watcher& watcher) {
  const Json reply = ask(Json::object(), {}, card, watcher);
  const std::string message = printable(reply.value("message", ""));
  if (reply["outcome"] == "fault") throw Fault(message);
  if (reply["outcome"] != "ok") throw Inconclusive(message);
  return {reply.at("torch"),       reply.at("torchvision"),
          reply.at("card"),        reply.at("compute_capability"),
          reply.at("total_bytes"), reply.at("free_bytes")};
}

}  // namespace oombench::pytorch
