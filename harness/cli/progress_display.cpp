#include "harness/cli/progress_display.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "harness/base/text.hpp"

namespace oombench::cli {
namespace {

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && terminal != nullptr &&
         std::string_view(terminal) != "dumb";
}

}  // namespace

std::string progress_status(double share_done, double seconds) {
  std::string status = fmt::format("{:3.0f}% done", 100 * share_done);
  // The first few trials say too little about the rest.
  if (share_done >= 0.01)
    status += ", about " + format_duration(seconds * (1 - share_done) / share_done) + " left";
  return status;
}

ProgressDisplay::ProgressDisplay() : on_terminal_(can_redraw()) {}

void ProgressDisplay::update(double share_done) {
  const double seconds = stopwatch_.seconds();
  // A log gets ever fewer lines, so that a run of days does not fill it.
  const double interval = on_terminal_ ? 0.1 : std::max(10.0, seconds / 10);
  if (seconds - last_shown_seconds_ < interval || share_done <= 0 || share_done >= 1) return;
  last_shown_seconds_ = seconds;

  const std::string status = progress_status(share_done, seconds);
  if (!on_terminal_) {
    log(std::string(trimmed(status)));
    return;
  }
  constexpr int kWidth = 30;
  const std::string filled(static_cast<std::size_t>(share_done * kWidth), '#');
  std::cerr << fmt::format("\r[{:.<{}}] {}\x1b[K", filled, kWidth, status);
  bar_shown_ = true;
}

void ProgressDisplay::log(const std::string& line) {
  erase_bar();
  std::cerr << line + "\n";
}

void ProgressDisplay::erase_bar() {
  if (std::exchange(bar_shown_, false)) std::cerr << "\r\x1b[K";
}

}  // namespace oombench::cli
