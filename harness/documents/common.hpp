#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/base/bytes.hpp"
#include "harness/base/names.hpp"

// Members are named as their JSON fields are. results/schema describes each.

namespace oombench::inline documents {

inline constexpr int kSchemaVersion = 1;

OOMBENCH_NAMED_ENUM(Source, simulated, measured)

struct CardInfo {
  std::string name;
  std::string model;
  std::string compute_capability;
  Bytes total_bytes = 0;
  Bytes context_bytes = 0;
  Bytes usable_bytes = 0;
  Bytes granule_bytes = 0;
  std::vector<std::string> estimates;
  /// `usable_bytes` was set by the user, for safety, or by other users of the card.
  bool capped = false;
  bool test_double = false;  ///< The worker ran, but against a stand-in for CUDA.
  std::string addresses;
  int multiprocessors = 0;  ///< 0 if unknown.
};

using SettingValue = std::variant<std::int64_t, std::string>;

/// As `-p` takes it.
std::string to_text(const SettingValue& value);

struct CellSettings {
  std::string workload;
  std::map<std::string, SettingValue> parameters;
  std::vector<std::string> changed_parameters;  ///< Those that differ from their defaults.
  std::string allocator;
  std::string precision;
  std::string workspace;
  Bytes leak_bytes = 0;
  Bytes co_tenant_bytes = 0;
  std::vector<std::string> notes{};  ///< What to know before trusting the result.
  std::string models{};  ///< The release whose use of memory is modelled, such as "PyTorch 2.11".
  std::optional<double> own_headroom_percent{};  ///< A sweep holds this back in place of its own.
  std::string label{};  ///< The user's name for its row. It is no part of what the cell is.
  /// "oombench" for our own programs, or "pytorch" for a user's script. Older results have none.
  std::string engine{};
  std::vector<std::string> command{};             ///< Of a script.
  std::map<std::string, std::string> versions{};  ///< Of the PyTorch, CUDA and cuDNN that ran it.
};

/// What trials cost on a card.
struct CardWork {
  std::int64_t worker_starts = 0;
  std::int64_t steps_computed = 0;  ///< With those that ran out of memory part of the way.
  std::int64_t plans = 0;           ///< Convolutions that the workers asked cuDNN about.
  std::int64_t driver_allocations = 0;

  CardWork& operator+=(const CardWork& more);
};

struct Timing {
  std::string started_at;
  double seconds = 0;
  std::optional<double> samples_per_second{};  ///< From the median step that a card computed.
  std::optional<CardWork> card_work{};
};

/// Facts about the host and its software, by name.
using Environment = std::map<std::string, std::string>;

/// What every document about a card has.
struct Provenance {
  Source source = Source::simulated;
  CardInfo card;
  Environment environment;

  /// True under the test double too.
  [[nodiscard]] bool ran_on_a_card() const {
    return source == Source::measured || card.test_double;
  }
  /// From the environment; empty if it is not recorded.
  [[nodiscard]] std::string fact(const std::string& name) const {
    const auto found = environment.find(name);
    return found == environment.end() ? "" : found->second;
  }
};

/// Two probes of one real card are taken to agree if they are this close.
inline constexpr Bytes kUsableBytesNoise = 64 * kMiB;

/// The present moment in UTC, as "2026-01-31T23:59:00Z".
std::string utc_now();

}  // namespace oombench::inline documents
