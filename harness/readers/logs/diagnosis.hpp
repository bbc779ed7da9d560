#pragma once

#include "harness/readers/logs/evidence.hpp"

namespace oombench::readers {

/// Which advice applies; finer than the cause.
enum class Situation : std::uint8_t {
  by_trouble,  ///< The kind of error says it all.
  unknown_holder,
  refused_with_room,
  absurd_request,
  request_above_card,
  other_process,
  own_process,  ///< The job itself holds the memory, outside its framework's allocator.
  fragmented,
  at_set_limit,
  full,
  leaking,
  spiked,
};

struct LogDiagnosis {
  LogCause cause = LogCause::undetermined;
  Situation situation = Situation::by_trouble;
  std::string verdict;
  std::string arithmetic;
  std::optional<std::string> missing;
  /// For a full card: memory that is wasted, too little to blame but enough for this request.
  Bytes trapped_bytes = 0;
  Bytes foreign_bytes = 0;
};

/// The rules of docs/explain.md.
LogDiagnosis diagnose_log(const LogEvidence& log);

/// "an illegal memory access": the error, as the object of a sentence.
std::string describe_trouble(Trouble trouble);

}  // namespace oombench::readers
