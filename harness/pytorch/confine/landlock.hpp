#pragma once

#include <cstdint>

// The part of the kernel's stable interface to Landlock that is used here. It is stated again
// because the release is built against headers from before <linux/landlock.h>.

namespace oombench::pytorch::landlock {

/// The system calls have these numbers on x86-64 and on ARM.
inline constexpr long kCreateRuleset = 444;
inline constexpr long kAddRule = 445;
inline constexpr long kRestrictSelf = 446;

inline constexpr unsigned kAskVersion = 1;
inline constexpr int kPathBeneathRule = 1;

inline constexpr std::uint64_t kExecute = 1U << 0U;
inline constexpr std::uint64_t kWriteFile = 1U << 1U;
inline constexpr std::uint64_t kReadFile = 1U << 2U;
inline constexpr std::uint64_t kReadFolder = 1U << 3U;
inline constexpr std::uint64_t kRefer = 1U << 13U;     ///< From version 2 on.
inline constexpr std::uint64_t kTruncate = 1U << 14U;  ///< From version 3 on.

struct Ruleset {
  std::uint64_t handled_rights;
};

struct [[gnu::packed]] PathBeneath {
  std::uint64_t allowed_rights;
  std::int32_t descriptor;
};

}  // namespace oombench::pytorch::landlock
