#pragma once

#include <string>
#include <string_view>

#include "harness/documents/explanation.hpp"
#include "harness/readers/logs/evidence.hpp"

namespace oombench::readers {

/// Reads a log of any size in one pass and constant memory. How it is cut up makes no difference.
class LogReader {
 public:
  /// `name` is for messages, and is quoted already if it needs to be.
  explicit LogReader(std::string name);
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;
  ~LogReader() = default;

  /// Throws UsageError if the log turns out to be an archive or a picture.
  void feed(std::string_view bytes);
  /// Call once. Throws UsageError if there was no text at all.
  ExplainDocument finish();

 private:
  std::string name_;
  std::string first_bytes_;
  EvidenceCollector collector_;
  TrendCollector trend_;
  PhraseScanner scanner_;
  LineSplitter splitter_;
};

/// Reads a file to its end, or standard input if `path` is "-". Throws UsageError.
ExplainDocument explain_log_file(const std::string& path);

}  // namespace oombench::readers
