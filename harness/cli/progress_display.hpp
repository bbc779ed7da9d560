#pragma once

#include <string>

#include "harness/base/clock.hpp"

namespace oombench::cli {

/// Such as " 40% done, about 3 min left", after `seconds` of work.
std::string progress_status(double share_done, double seconds);

/// Progress on standard error: a bar on a terminal, and a line now and then in a log.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() { erase_bar(); }

  /// Cheap enough to call at every step.
  void update(double share_done);
  /// A line that stays.
  void log(const std::string& line);

 private:
  void erase_bar();

  bool on_terminal_;
  bool bar_shown_ = false;
  Stopwatch stopwatch_;
  double last_shown_seconds_ = 0;
};

}  // namespace oombench::cli
