#pragma once

#include <optional>

#include "harness/documents/common.hpp"

namespace oombench::inline documents {

OOMBENCH_NAMED_ENUM(LogFramework, pytorch, tensorflow, jax, caffe, darknet, onnxruntime)

/// One message cannot tell the last two from a full card. They need the figures of progress lines.
OOMBENCH_NAMED_ENUM(LogCause, undetermined, not_gpu_oom, oversized_request, other_process,
                    fragmentation, capacity, leak, input_spike)

/// As the failure's message gives them; nothing here is estimated.
struct LogBytes {
  std::optional<std::uint64_t> requested;  ///< Unsigned, since a negative size prints as 2^64 - n.
  std::optional<Bytes> capacity;           ///< The card's, or the limit of TensorFlow's pool.
  std::optional<Bytes> allocated;
  std::optional<Bytes> reserved;  ///< With what is allocated.
  std::optional<Bytes> free;

  bool operator==(const LogBytes&) const = default;
};

struct Suggestion {
  std::string text;
  std::optional<std::string> command;
};

struct ExplainDocument {
  std::optional<LogFramework> framework;
  LogCause cause = LogCause::undetermined;
  LogBytes bytes;
  std::optional<std::int64_t> line;  ///< Of the error explained, from 1. None if there is none.
  std::string verdict;
  std::string arithmetic;
  std::optional<std::string> missing;  ///< The one fact that would settle an undetermined cause.
  std::vector<std::string> notes;
  std::vector<Suggestion> advice;
};

std::string to_json_text(const ExplainDocument& document);

}  // namespace oombench::inline documents
