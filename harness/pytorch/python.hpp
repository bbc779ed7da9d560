#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/base/process_pool.hpp"
#include "harness/engine/device/setup.hpp"

namespace oombench::pytorch {

/// One of the files that come with the programs: beside them as built, and under lib as installed.
std::filesystem::path support_file(const std::string& name);

/// What PyTorch says of itself, and of the card that it sees.
struct Installation {
  std::string torch;
  std::string torchvision;
  std::string card;
  std::string compute_capability;
  Bytes total_bytes = 0;
  Bytes free_bytes = 0;
};

/// A Python that has PyTorch, on either a real card or the virtual one. Its processes import
/// PyTorch once, and fork for each request. Any number of threads may use it.
class Python {
 public:
  /// `program` is the interpreter, or the folder of its environment.
  static Python on_virtual_card(const std::string& program) { return {program, true, ""}; }
  /// With no `uuid`, it takes the first card that CUDA offers.
  static Python on_real_card(const std::string& program, const std::string& uuid) {
    return {program, false, uuid};
  }

  [[nodiscard]] bool is_virtual() const { return is_virtual_; }

  /// Is called with the steps completed, after each and about once a second. It may throw.
  using Watcher = std::function<void(std::int64_t steps)>;

  /// The reply of torch_attempt.py, in a process that has `variables` in its environment. Only the
  /// virtual card reads `card`. A process that ends or falls silent gives a reply too.
  nlohmann::json ask(nlohmann::json request, const Variables& variables,
                     const engine::DeviceSetup& card, const Watcher& watcher);

  /// Throws Inconclusive if PyTorch or the card is not to be had, and Fault if it crashes.
  Installation describe(const engine::DeviceSetup& card, const Watcher& watcher = {});

 private:
  Python(const std::string& program, bool is_virtual, std::string uuid);

  ProcessPool& pool_for(const Variables& variables);

  std::filesystem::path program_;
  bool is_virtual_;
  std::string uuid_;
  std::mutex mutex_;
  std::map<Variables, ProcessPool> pools_;  ///< PyTorch chooses its allocator as it is imported.
};

}  // namespace oombench::pytorch
